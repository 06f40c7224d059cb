// What lies on disk, read without the product's own readers.
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { expect } from "vitest";
import { HANDOVERS, LEDGER, VAULT, type Repo } from "../support/sandbox";

export const STATE = ".ai/local/state";
export const CLOSINGS = `${STATE}/closings`;
export const LOCK = `${STATE}/.majordomus-lock`;
export const WRITTEN = `${VAULT}/records/written`;

export const vaultCopy = (path: string) => `${WRITTEN}/${basename(path)}`;
export const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

/** Every path below a folder, from the worktree's root. */
export function pathsUnder(repo: Repo, folder: string) {
  if (!repo.exists(folder)) return [];
  return readdirSync(repo.path(folder), { recursive: true, encoding: "utf8" })
    .sort()
    .map((name) => `${folder}/${name}`);
}

/** The worktree's records, closing ones included, oldest first. */
export function records(repo: Repo) {
  return [HANDOVERS, CLOSINGS]
    .flatMap((folder) => pathsUnder(repo, folder))
    .filter((path) => !basename(path).startsWith("."))
    .sort((left, right) => (basename(left) < basename(right) ? -1 : 1));
}

/** Drafts, locks and pending files. */
export function leftovers(repo: Repo) {
  return [STATE, VAULT].flatMap((folder) => pathsUnder(repo, folder)).filter((path) => basename(path).startsWith("."));
}

export function events(repo: Repo) {
  return repo.exists(LEDGER) && repo.read(LEDGER) !== "" ? repo.ledger() : [];
}

/** Each record has its copy in the vault and one ledger line, in order, and nothing is left over. */
export function expectSettled(repo: Repo) {
  const held = records(repo);
  expect(repo.list(WRITTEN)).toEqual(held.map((path) => basename(path)));
  for (const path of held) expect(repo.read(vaultCopy(path))).toBe(repo.read(path));
  expect(events(repo).flatMap((event) => (event.handover_path ? [[event.handover_path, event.sha256]] : []))).toEqual(
    held.map((path) => [path, sha256(repo.read(path))]),
  );
  expect(leftovers(repo)).toEqual([]);
}
