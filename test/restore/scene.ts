import * as fs from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";
import { createWorld } from "../../src/base/world";
import type { Snapshot } from "../../src/code/snapshot";
import { putSnapshot, readSnapshot } from "../../src/code/snapshot";
import { markRecord, putObject, readRecordMarks, unmarkRecord } from "../../src/store/objects";
import { openWorkspace } from "../../src/store/workspace";
import { agent } from "../agents/agent";
import { VAULT, type Repo } from "../support/sandbox";

export const OBJECTS = `${VAULT}/objects`;
export const LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

export function wipe(repo: Repo) {
  repo.git("reset", "-q", "--hard");
  repo.git("clean", "-fdxq");
  repo.git("gc", "-q", "--prune=now");
}

/** Each file's kind, mode and bytes, apart from git's and the store's. */
export function filesOf(repo: Repo, folder = ""): Record<string, string> {
  const names = fs.readdirSync(repo.path(folder)).filter((name) => name !== ".git" && name !== ".ai");
  const entries = names.flatMap((name) => {
    const path = join(folder, name);
    const stats = fs.lstatSync(repo.path(path));
    if (stats.isDirectory()) return Object.entries(filesOf(repo, path));
    if (stats.isSymbolicLink()) return [[path, `link ${fs.readlinkSync(repo.path(path))}`]];
    return [[path, `${(stats.mode & 0o777).toString(8)} ${fs.readFileSync(repo.path(path), "latin1")}`]];
  });
  return Object.fromEntries(entries);
}

export function worldOf(repo: Repo, env = {}) {
  return createWorld(repo.root, { ...repo.sandbox.env, ...env }, () => undefined);
}

/** Each object of the vault: its file, and what it holds. */
export function objectsOf(repo: Repo) {
  const paths = repo
    .list(OBJECTS)
    .flatMap((start) => repo.list(`${OBJECTS}/${start}`).map((rest) => `${start}/${rest}`));
  return paths.map((name) => {
    const whole = inflateSync(fs.readFileSync(repo.path(`${OBJECTS}/${name}`)));
    return { path: `${OBJECTS}/${name}`, text: whole.toString("latin1", whole.indexOf(0) + 1) };
  });
}

/** The contents of files that the vault holds, without the snapshots' lists. */
export function contentsKept(repo: Repo) {
  return objectsOf(repo)
    .flatMap(({ text }) => (text.startsWith('{"version"') ? [] : text))
    .sort();
}

function newestMark(repo: Repo) {
  const { store } = openWorkspace(worldOf(repo));
  return { store, mark: [...readRecordMarks(store).values()].at(-1)! };
}

/** That of the newest note. */
export function newestSnapshot(repo: Repo) {
  const { store, mark } = newestMark(repo);
  return readSnapshot(store, mark.snapshot)!;
}

/** Replaces the newest note's snapshot with one that no worktree could have given. */
export function forge(
  repo: Repo,
  files: { path: string; kind?: string; text?: string }[],
  more: Partial<Snapshot> = {},
) {
  const { store, mark } = newestMark(repo);
  const listed = files.map(({ path, kind = "file", text = "forged\n" }) => {
    const object = kind === "deleted" ? undefined : putObject(store, Buffer.from(text));
    return { path, base: "deleted", version: object ?? "deleted", object, mode: 0o755, isLink: kind === "link" };
  });
  const snapshot = putSnapshot(store, { ...newestSnapshot(repo), files: listed, ...more });
  unmarkRecord(store, mark);
  markRecord(store, { ...mark, snapshot });
}

/** A conversation whose turn at a minute does something through the shell. */
export function turnsOf(repo: Repo, id = "one") {
  const codex = agent(repo, id);
  return (time: number, act: Parameters<Repo["write"]>[0] | (() => unknown)) => {
    codex.prompt(time, "go on");
    if (typeof act === "function") act();
    else repo.write(act);
    codex.call("tool", time, { tool_name: "Bash", tool_input: { command: "sh" } });
    codex.stop(time + 0.5);
  };
}
