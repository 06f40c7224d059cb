import { createHash } from "node:crypto";
import { chmodSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import cases from "../fixtures/note-cases.json";
import { at, HANDOVERS, note, TASK, test } from "../support/sandbox";

const headerOf = (text: string) => parse(text.split(/^---$/m)[1]);

test("a note is stored under a computed header, and only its path is printed", ({ repo }) => {
  const head = repo.git("rev-parse", "HEAD");
  const ran = repo.run("handover", { input: note(), ...at("2026-09-03T20:14:55Z") });
  expect(ran).toMatchObject({ status: 0, stderr: "" });
  expect(ran.stdout).toMatch(
    new RegExp(`^${HANDOVERS}/20260903T201455Z--main--${head.slice(0, 7)}--[0-9a-f]{16}\\.md\\n$`),
  );
  expect(repo.read(ran.stdout.trim())).toBe(
    `---\nschema_version: 1\ncreated_at: 2026-09-03T20:14:55Z\ntask_id: none\nprofile: none\nowner: "tester"\n` +
      `repository_id: ${repo.root}/.git\nworktree: ${repo.root}\nbranch: main\nhead: ${head}\n` +
      `working_tree: clean\nchanged_files:\nthread: ${ran.stdout.slice(HANDOVERS.length + 1, -4)}\n---\n\n${note()}`,
  );
  expect(repo.mode(ran.stdout.trim())).toBe(0o600);
  expect(repo.list(HANDOVERS)).toHaveLength(1);
});

test("writing leaves git's status, index and objects as they were", ({ repo }) => {
  repo.write({ "README.md": "edited\n", "new.txt": "new\n" });
  const state = () => [
    repo.git("status", "--porcelain"),
    readFileSync(repo.path(".git/index")),
    repo.git("count-objects"),
  ];
  state();
  const before = state();
  repo.handOver();
  expect(state()).toEqual(before);
});

test("changed files are listed tracked first, with both ends of a rename and each one's blob", ({ repo }) => {
  repo.commit({ "old.txt": "moves\n", "z.txt": "z\n", "gone.txt": "gone\n" });
  repo.git("mv", "old.txt", "moved.txt");
  repo.write({ "z.txt": "edited\n", "gone.txt": null, "a/new.txt": "new\n", big: Buffer.alloc(8 * 1024 * 1024 + 1) });
  repo.exec(["ln", "-s", "z.txt", "link"]);
  const blob = (path: string) => repo.git("hash-object", path);
  expect(headerOf(repo.read(repo.handOver().path))).toMatchObject({
    working_tree: "dirty",
    changed_files: ["gone.txt", "moved.txt", "old.txt", "z.txt", "a/new.txt", "big", "link"],
    changed_blobs: ["deleted", blob("moved.txt"), "deleted", blob("z.txt"), blob("a/new.txt"), "unhashed", "unhashed"],
  });
});

test("more than 200 changed files are cut, and counted", ({ repo }) => {
  repo.write(Object.fromEntries(Array.from({ length: 230 }, (_, index) => [`many/${index}`, "x"])));
  const header = headerOf(repo.read(repo.handOver().path));
  expect([header.changed_files.length, header.changed_blobs.length, header.changed_files_total]).toEqual([
    200, 200, 230,
  ]);
});

test("order holds within one second and when the clock steps back, while created_at stays true", ({ repo }) => {
  const times = ["2026-09-03T20:14:55Z", "2026-09-03T20:14:55Z", "2026-09-03T19:00:00Z"];
  const ids = times.map((time) => repo.handOver(note(), at(time)).id);
  expect(ids.map((id) => id.slice(0, 16))).toEqual(["20260903T201455Z", "20260903T201456Z", "20260903T201457Z"]);
  expect(repo.resolve().handover).toMatchObject({ id: ids[2], previous: ids[1], created_at: times[2] });
});

test("missing sections are refused in one line, and nothing is written", ({ repo }) => {
  expect(repo.run("handover", { input: "# Objective\nx\n# Current State\n\n" })).toMatchObject({
    status: 10,
    stdout: "",
    stderr: "majordomus: handover: missing or empty section(s): Current State, Next Action\n",
  });
  expect([repo.exists(".ai"), repo.exists(".git/majordomus")]).toEqual([false, false]);
});

test("every sample note gets its stated result from the binary", ({ repo }) => {
  for (const sample of cases) {
    const { status, stderr } = repo.run("handover", "--dry-run", { input: sample.note });
    expect(status, sample.name).toBe(sample.valid ? 0 : 10);
    const firstLine = `majordomus: handover: missing or empty section(s): ${sample.missing?.join(", ")}`;
    if (sample.missing) expect(stderr.split("\n")[0], sample.name).toBe(firstLine);
    if (sample.stderr_matches) expect(stderr, sample.name).toMatch(new RegExp(sample.stderr_matches));
  }
  expect(repo.exists(".ai")).toBe(false);
});

test("UTF-16, a BOM and CRLF give the same note as plain UTF-8", ({ repo }) => {
  const text = note("přihlášení");
  repo.write({ "../note.md": Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le") });
  repo.json("handover", "--file", "../note.md");
  expect(repo.resolve().handover.note).toBe(text);
});

test("a note moves the task's checkpoint and is entered in the ledger with its hash", ({ repo }) => {
  const task = repo.json("start", "fix it", "--owner", "builder", "--profile", "debugging", at("2026-09-03T19:00:00Z"));
  repo.write({ [TASK]: `# mine\n${repo.read(TASK).replace("outcome: active", "outcome: active # why")}extra: kept\n` });
  const before = repo.read(TASK);
  const { path } = repo.handOver(note(), at("2026-09-03T20:00:00Z"));
  expect(repo.read(TASK)).toBe(before.replace("checkpoint_at: 2026-09-03T19", "checkpoint_at: 2026-09-03T20"));
  expect(headerOf(repo.read(path))).toMatchObject({ task_id: task.id, profile: "debugging", owner: "builder" });
  expect(Object.entries(repo.ledger()[1])).toEqual([
    ["ts", "2026-09-03T20:00:00Z"],
    ["event", "task.handed_over"],
    ["head", repo.git("rev-parse", "HEAD")],
    ["branch", "main"],
    ["by", expect.stringMatching(/^majordomus\/\d/)],
    ["task_id", task.id],
    ["handover_path", path],
    ["closed", 0],
    ["sha256", createHash("sha256").update(repo.read(path)).digest("hex")],
  ]);
});

test("--close ends the task and says so, and a later note has no task", ({ repo }) => {
  const task = repo.json("start", "fix it");
  expect(repo.run("handover", "--close", { input: note() }).stderr).toContain(`ended task ${task.id}`);
  expect(parse(repo.read(TASK)).outcome).toBe("handed_over");
  const again = repo.run("handover", "--close", "--json", { input: note() });
  expect([JSON.parse(again.stdout).closed, again.stderr]).toEqual([false, expect.stringContaining("no active task")]);
  expect(
    repo
      .ledger()
      .slice(1)
      .map((event) => [event.task_id, event.closed]),
  ).toEqual([
    [task.id, 1],
    [undefined, 0],
  ]);
});

test("--no-task leaves the task out and untouched", ({ repo }) => {
  repo.json("start", "fix it", at("2026-09-03T19:00:00Z"));
  const before = repo.read(TASK);
  repo.handOver(note(), "--no-task");
  expect([repo.resolve().handover.task_id, repo.read(TASK)]).toEqual(["none", before]);
});

test("a task file that cannot be read costs a warning, not the note", ({ repo }) => {
  repo.write({ [TASK]: "}{ not a task" });
  expect(repo.run("handover", { input: note() })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("current.yaml"),
  });
  expect(repo.read(TASK)).toBe("}{ not a task");
});

test("the template has the policy's sections and is refused until it is filled", ({ repo }) => {
  repo.write({ ".ai/repo/policy.yaml": "handover:\n  required_sections: [Goal, Risks]\n" });
  const template = repo.run("handover", "--template").stdout;
  expect(template.match(/^# .*/gm)).toEqual(["# Goal", "# Risks"]);
  expect(repo.run("handover", { input: template }).stderr).toMatch(
    /^majordomus: handover: missing .*: "Goal", "Risks" \(/,
  );
  expect(repo.run("handover", { input: template.replace(/^<.*>$/gm, "filled") }).status).toBe(0);
});

test("a bad policy refuses a write and names the key, but only warns a reader", ({ repo }) => {
  repo.handOver();
  repo.write({ ".ai/repo/policy.yaml": "handover:\n  required_sections: 3\n" });
  expect(repo.run("handover", { input: note() })).toMatchObject({
    status: 10,
    stderr: expect.stringContaining("required_sections"),
  });
  expect(repo.run("handover", "--resolve")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("warning: .ai/repo/policy.yaml"),
  });
});

test("--edit stores what the editor wrote, and keeps a refused draft", ({ repo, sandbox }) => {
  const edit = (text: string) => {
    repo.write({ "../an editor": `#!/bin/sh\ngrep -q Objective "$2" && printf '${text}' > "$2"\n` });
    chmodSync(repo.path("../an editor"), 0o755);
    return repo.run("handover", "--edit", { env: { VISUAL: `'${sandbox.dir}/an editor' --wait`, EDITOR: "false" } });
  };
  const refused = edit("half a note");
  expect(refused.status).toBe(10);
  expect(repo.read(/kept in (\S+);/.exec(refused.stderr)![1])).toBe("half a note");
  expect(edit(note("edited")).status).toBe(0);
  expect(repo.resolve().handover.note).toBe(note("edited"));
  expect(repo.list("..").filter((name) => name.startsWith("majordomus-"))).toHaveLength(1);
});

test("an editor that fails stores nothing", ({ repo }) => {
  expect(repo.run("handover", "--edit", { env: { EDITOR: "false" } })).toMatchObject({ status: 13, stdout: "" });
  expect(repo.exists(".ai")).toBe(false);
});

test("with a terminal on stdin and no note it says what to do", ({ repo }) => {
  expect(repo.onTerminal("majordomus handover")).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("--edit"),
  });
});
