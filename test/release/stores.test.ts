// One machine has upgraded and another has not, or a user has gone back: each build reads what the other stored.
import { describe, expect } from "vitest";
import { note, type Repo } from "../support/sandbox";
import { idsOf, sync, test } from "../transfer/machines";
import { lostFrom } from "./compare";
import { released } from "./released";

const today = (repo: Repo) => repo;
const SECOND = note("fix the login", "přihlášení is done", "write the tests");

describe.for([
  { title: "today's build reads what the release stored", writer: released, reader: today },
  { title: "the release reads what today's build stores", writer: today, reader: released },
])("$title", ({ writer, reader }) => {
  test("in one repository", ({ a, skip }) => {
    const [old, reading] = [writer(a, skip), reader(a, skip)];
    const gone = writer(a.worktree("gone", "-b", "docs"), skip);
    gone.handOver(note("write the guide"));
    const closing = gone.json("done", "published");
    a.git("worktree", "remove", "--force", gone.root);
    a.git("switch", "-qc", "fix/login");
    const task = old.json("start", "fix the login", "--scope", "lib");
    a.write({ "lib/auth.js": "one\n" });
    old.handOver(note("fix the login"));
    const second = old.handOver(SECOND, "--verify", "true");

    for (const command of [["handover", "--resolve"], ["handover", "--list"], ["history"], ["search", "login"]])
      expect(lostFrom(released(a, skip).json(...command), a.json(...command))).toEqual([]);
    expect(idsOf(reading)).toHaveLength(4);
    expect(reading.resolve()).toMatchObject({
      handover: { id: second.id, note: SECOND, task_id: task.id, git_state: "exact", verify_exit: 0 },
      drift: { work: "present", files: [] },
    });
    expect(reading.resolve("--branch", "docs").handover).toMatchObject({ id: closing.id, outcome: "completed" });
    expect(reading.run("doctor")).toMatchObject({ status: 0 });

    const third = reading.handOver(note("fix the login", "tested", "merge it"), "--close");
    expect(third).toMatchObject({ closed: true, task_id: task.id });
    expect(old.resolve().handover).toMatchObject({ id: third.id, previous: second.id });
    reading.json("done");
    expect(old.json("briefing").briefing).not.toContain("merge it");
  });

  test("through a remote and an export file", ({ remote, a, b, skip }) => {
    const [sender, receiver] = [writer(a, skip), reader(b, skip)];
    const first = sender.handOver(note("fix the login"));
    sync(sender);
    sync(receiver);
    expect(receiver.resolve().handover).toMatchObject({ id: first.id, note: note("fix the login"), origin: "synced" });

    const second = receiver.handOver(SECOND);
    receiver.json("forget", first.id, "--yes");
    sync(receiver);
    sync(sender);
    expect(idsOf(sender)).toEqual([second.id]);

    const importer = reader(remote.clone("c"), skip);
    importer.json("import", "-", { input: sender.run("export", "--output", "-").stdout });
    expect(importer.resolve().handover).toMatchObject({ id: second.id, note: SECOND, origin: "imported" });
  });
});
