// Commands to interrupt, and what must hold afterwards wherever that happened.
import { cpSync, existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { createWorld } from "../../src/base/world";
import { diagnose } from "../../src/commands/doctor";
import { resolveHandover } from "../../src/commands/resolve";
import { startTask } from "../../src/commands/start";
import { writeHandover } from "../../src/commands/handover";
import { events, expectSettled, leftovers, pathsUnder, records, STATE, vaultCopy, WRITTEN } from "../store/inspect";
import { at, note, TASK, test, VAULT, type Ran, type Repo } from "../support/sandbox";
import { discoverPoints, runWithFault, type Command, type Fault } from "./strace";

interface Scenario extends Command {
  /** Returns whether the command took effect. */
  check: (ran: Ran) => Promise<boolean>;
}

const TEXT = note("fix it", "the interrupted note");
const EARLIER = at("2020-01-01T00:00:00Z");

/** The checks call the operations in this process, which is five times as quick as starting the binary. */
function quietWorld(repo: Repo) {
  const warnings: string[] = [];
  return { world: createWorld(repo.root, repo.sandbox.env, (warning) => warnings.push(warning)), warnings };
}

/** The next write succeeds without a warning, and leaves nothing for `doctor` to find. */
async function writeAgain(repo: Repo, how: "handover" | "start" = "handover") {
  const { world, warnings } = quietWorld(repo);
  if (how === "start") await startTask(world, { task: "the next task" });
  else await writeHandover(world, { note: note("fix it", "the next note"), noTask: true });
  expect((await diagnose(world, {})).findings).toEqual([]);
  expect(warnings).toEqual([]);
}

function expectHonestExit(ran: Ran, tookEffect: boolean, printed: string) {
  if (ran.signal !== null) return;
  expect(ran.status, ran.stderr).toBe(tookEffect ? 0 : 13);
  if (!tookEffect) expect(ran).toMatchObject({ stdout: "", stderr: expect.stringMatching(/ENOSPC|EIO/) });
  else expect(ran.stderr.includes("stdout cannot be written") ? ran.stderr : ran.stdout).toContain(printed);
}

/** Returns the new record's path, if there is one. */
async function expectWholeRecordOrNone(repo: Repo, ran: Ran, before: string[], text: string) {
  const [path, ...more] = records(repo).filter((held) => !before.includes(held));
  expect(more).toEqual([]);
  expectHonestExit(ran, path !== undefined, path);
  if (path) expect(repo.read(path).split("\n---\n\n")[1]).toBe(text);
  for (const name of repo.list(WRITTEN)) {
    expect(repo.read(vaultCopy(name))).toBe(repo.read(records(repo).find((held) => basename(held) === name)!));
  }
  if (ran.status === 0 && !ran.stderr.includes("warning")) expect(repo.exists(vaultCopy(path))).toBe(true);

  const { world, warnings } = quietWorld(repo);
  expect((await resolveHandover(world, {})).resolution.handover?.path).toBe(path ?? before.at(-1));
  expect(warnings).toEqual([]);
  return path;
}

function firstWrite(repo: Repo): Scenario {
  return {
    args: ["handover"],
    input: TEXT,
    async check(ran) {
      const path = await expectWholeRecordOrNone(repo, ran, [], TEXT);
      await writeAgain(repo);
      expectSettled(repo);
      expect(records(repo)).toHaveLength(path ? 2 : 1);
      return path !== undefined;
    },
  };
}

function endingTheTask(repo: Repo, command: Command, text: string, outcome: string): Scenario {
  repo.json("start", "the task", EARLIER);
  repo.handOver(note("fix it", "the earlier note"), EARLIER);
  const [before, task] = [records(repo), parse(repo.read(TASK))];
  return {
    ...command,
    async check(ran) {
      const path = await expectWholeRecordOrNone(repo, ran, before, text);
      const ended = path && { ...task, outcome, checkpoint_at: /^created_at: (.*)/m.exec(repo.read(path))![1] };
      expect([task, ended]).toContainEqual(parse(repo.read(TASK)));
      // Any kind of write must finish it, and `start` succeeds only if it first ends the task.
      const next = path && outcome === "completed" ? "start" : "handover";
      await writeAgain(repo, next);
      expectSettled(repo);
      expect(parse(repo.read(next === "start" ? `${STATE}/archive/${task.id}.yaml` : TASK))).toEqual(ended ?? task);
      return path !== undefined;
    },
  };
}

function start(repo: Repo): Scenario {
  const earlier = repo.json("start", "the earlier task", EARLIER).id;
  repo.handOver(note(), "--close", EARLIER);
  const before = repo.read(TASK);
  return {
    args: ["start", "the new task"],
    async check(ran) {
      const task = parse(repo.read(TASK));
      const isStarted = task.id !== earlier;
      expectHonestExit(ran, isStarted, `started ${task.id}`);
      if (isStarted) expect(task).toMatchObject({ task: "the new task", outcome: "active", working_tree: "clean" });
      else expect(repo.read(TASK)).toBe(before);

      await writeAgain(repo, isStarted ? "handover" : "start");
      expectSettled(repo);
      expect(pathsUnder(repo, `${STATE}/archive`).map((path) => repo.read(path))).toEqual([before]);
      const started = events(repo).filter(({ event }) => event === "task.started");
      expect(started.map((event) => event.task_id)).toEqual([earlier, parse(repo.read(TASK)).id]);
      return isStarted;
    },
  };
}

function forget(repo: Repo): Scenario {
  const kept = repo.handOver(note("fix it", "the kept note"));
  const { id, path } = repo.handOver(TEXT);
  const other = repo.worktree("other", "-b", "other");
  other.handOver();
  cpSync(repo.path(path), other.path(path));
  const whole = repo.read(path);
  const copies = () => [repo.path(path), other.path(path), repo.path(vaultCopy(path))].filter(existsSync);
  return {
    args: ["forget", id, "--yes"],
    async check(ran) {
      const { world } = quietWorld(repo);
      const isMarked = repo.exists(`${VAULT}/forgotten/${id}`);
      expectHonestExit(ran, copies().length === 0, `forgot ${id}`);
      expect((await resolveHandover(world, {})).resolution.handover?.path).toBe(isMarked ? kept.path : path);
      for (const copy of copies()) expect(repo.read(copy)).toBe(whole);
      if (!isMarked) expect(copies()).toHaveLength(3);
      const { findings } = await diagnose(world, {});
      // A draft may be left until the next write.
      const codes = findings.map(({ code }) => code).filter((code) => code !== "leftover");
      expect(codes).toEqual(isMarked ? copies().map(() => "forgotten_copy") : []);

      // Each worktree's next write removes its own copy.
      await writeHandover(quietWorld(other).world, { note: note() });
      await writeAgain(repo);
      expect(copies()).toHaveLength(isMarked ? 0 : 3);
      expect(leftovers(repo)).toEqual([]);
      expect(repo.read(vaultCopy(kept.path))).toBe(repo.read(kept.path));
      return isMarked;
    },
  };
}

const SCENARIOS: Record<string, (repo: Repo) => Scenario> = {
  "the first handover": firstWrite,
  "handover --close": (repo) =>
    endingTheTask(repo, { args: ["handover", "--close"], input: TEXT }, TEXT, "handed_over"),
  done: (repo) => endingTheTask(repo, { args: ["done", "merged"] }, "merged\n", "completed"),
  start,
  forget,
};

/** Returns what puts the stores and the vault back as they are now. */
function remember(repo: Repo) {
  const places = [repo.path(".ai"), repo.path(VAULT), repo.path("../other/.ai")];
  const copy = (from: string, to: string) => {
    rmSync(to, { recursive: true, force: true });
    if (existsSync(from)) cpSync(from, to, { recursive: true });
  };
  const saved = (index: number) => join(repo.sandbox.dir, `saved-${index}`);
  places.forEach((place, index) => copy(place, saved(index)));
  return () => places.forEach((place, index) => copy(saved(index), place));
}

export function testEveryPoint(fault: Fault) {
  for (const [name, prepare] of Object.entries(SCENARIOS)) {
    test(`${name} survives ${fault} at every system call that changes state`, async ({ repo, annotate }) => {
      const scenario = prepare(repo);
      const reset = remember(repo);
      const points = discoverPoints(repo, scenario);
      const effects = new Set<boolean>();
      for (const point of points) {
        const ran = runWithFault(repo, scenario, point, fault, reset);
        try {
          expect(ran.signal).toBe(fault === "KILL" ? "SIGKILL" : null);
          effects.add(await scenario.check(ran));
        } catch (error) {
          (error as Error).message = `${fault} at ${point.label}: ${(error as Error).message}\n${ran.stderr}`;
          throw error;
        }
        // The test runner gives up on a worker that never answers.
        await new Promise(setImmediate);
      }
      // The points lay on both sides of the commit point.
      expect(effects).toEqual(new Set([false, true]));
      await annotate(`${points.length} points`);
    });
  }
}
