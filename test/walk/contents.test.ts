// Seeded random walks over what lies in a worktree. `WALK_SEEDS=100-199 WALK_TURNS=30 npm run test:long -- test/walk/contents`
// takes more, and longer ones. The model is a list: each file as it lay on either side of a turn.
import * as fs from "node:fs";
import { expect } from "vitest";
import { listSnapshots, restore } from "../../src/commands/restore";
import { agent, minute } from "../agents/agent";
import { filesOf, worldOf } from "../restore/scene";
import { note, test, type Repo } from "../support/sandbox";
import { Model, seeds } from "./model";

const TURNS = Number(process.env.WALK_TURNS ?? 6);
const PATHS = ["a", "b", "src/c", "src/d e", "ž"];

/** Does what git allows, as a person would. */
function attempt(m: Model, line: string) {
  m.log.push(line);
  m.here.repo.exec(["sh", "-c", line]);
}

/** One line that occurs nowhere else, so that no two versions merge and a content says where it came from. */
function write(m: Model) {
  const [path, text] = [m.pick(PATHS)!, m.fresh("version") + m.pick(["\n", "\n", "\r\n", "\0"])!];
  m.log.push(`write ${path}: ${JSON.stringify(text)}`);
  m.here.repo.write({ [path]: text });
}

const LINES = [
  "git add -A",
  "git add -A && git commit -qm work",
  "git add -A && git commit -q --amend -m amended",
  "git reset -q --hard",
  "git reset -q --hard && git clean -fdxq",
  "git reset -q --hard HEAD~1",
  "git clean -fdq",
  "git stash -qu && git stash drop -q",
  "git switch -qf main",
  "git switch -qC other",
  "rm -r src",
  "mv a b",
  "git gc -q --prune=now",
];

function act(m: Model) {
  if (m.pick([true, false])) write(m);
  else attempt(m, m.pick(LINES)!);
}

const contentOf = (repo: Repo, path: string) => repo.exists(path) && fs.readFileSync(repo.path(path), "latin1");

test.for(seeds("1-3"))("walk %i can give back whatever lay on either side of a turn", async (seed, { sandbox }) => {
  const m = new Model(sandbox, seed);
  const { repo } = m.here;
  const lain = new Map<string, [path: string, content: string]>();
  const look = () => {
    for (const path of PATHS) {
      const content = contentOf(repo, path);
      if (content) lain.set(path + content, [path, content]);
    }
  };
  try {
    let time = 0;
    for (let turn = 0; turn < TURNS; turn++) {
      // At most 13 days in all.
      time += m.pick([1, 40, Math.floor((13 * 24 * 60) / TURNS)])!;
      const name = m.pick(["first", "second"])!;
      const codex = agent(repo, name);
      act(m);
      m.log.push(`${name}: a turn at minute ${time}`);
      look();
      codex.prompt(time, m.fresh("prompt"));
      [write, act, act].forEach((step) => step(m));
      const ending = m.pick(["stop", "stop", "note", "killed"])!;
      m.log.push(`${name}: ${ending}`);
      if (ending === "note") repo.handOver(note(m.fresh("aim")), { env: { ...minute(time), CODEX_SESSION_ID: name } });
      look();
      if (ending === "killed") agent(repo, m.fresh("next")).start(time + 0.5);
      else codex.stop(time + 0.5);
    }

    const world = worldOf(repo, minute(time + 1));
    // Whether or not it can be done, a plain `restore` loses nothing that lies there.
    await restore(world, {}).catch((error) => expect(error.code).toMatch(/^(?:restore_conflict|not_found)$/));
    attempt(m, "git reset -q --hard && git clean -fdq");
    const committed = new Set(repo.git("rev-list", "--objects", "--branches").match(/^\w+/gm));
    const [snapshots, clean] = [await listSnapshots(world), filesOf(repo)];
    const back = new Set<string>();
    for (const { id, files } of snapshots) {
      for (const path of files.filter((each) => PATHS.includes(each))) {
        await restore(world, { id, paths: [path] });
        // A file that a commit has renamed since comes back under its new name.
        for (const each of PATHS) back.add(path + contentOf(repo, each));
        repo.exec(["sh", "-c", "git reset -q --hard && git clean -fdq"]);
      }
    }
    expect(filesOf(repo)).toEqual(clean);
    const isInGit = (content: string) =>
      committed.has(
        repo.exec(["git", "hash-object", "--stdin"], { input: Buffer.from(content, "latin1") }).stdout.trim(),
      );
    expect([...lain].filter(([key, [, content]]) => !back.has(key) && !isInGit(content))).toEqual([]);
    expect(back.size).toBeGreaterThan(0);
  } catch (error) {
    (error as Error).message += `\nafter:\n${m.log.join("\n")}`;
    throw error;
  }
});
