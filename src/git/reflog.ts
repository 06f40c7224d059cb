import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { BRANCH_PREFIX, type Checkout } from "./checkout";
import { askGit, splitLines } from "./run";

export interface ReflogEntry {
  /** Where the ref pointed afterwards. */
  commit: string;
  /** Milliseconds, cut to whole seconds. */
  time: number;
  message: string;
}

export interface Reflog {
  /** Oldest first. */
  entries: ReflogEntry[];
  /** When its file was made and last written: finer than the entries' seconds. */
  bornAt?: number;
  changedAt?: number;
  /** When `git gc` or a copy last made all reflog files anew, which resets those times. */
  allRemadeAt?: number;
}

const FILE_LINE = /^\w+ (\w+) [^\t]*> (\d+) [-+]\d+\t?/;

/** Empty where git keeps none, as in a bare repository or for a deleted branch. */
export function readBranchReflog(checkout: Checkout, branch: string): Reflog {
  const allRemadeAt = statSync(join(checkout.commonDir, "logs/HEAD"), { throwIfNoEntry: false })?.birthtimeMs;
  return { ...readReflog(checkout, checkout.commonDir, BRANCH_PREFIX + branch), allRemadeAt };
}

export function branchesWithReflogs({ commonDir }: Checkout): string[] {
  const under = (prefix: string): string[] =>
    readdirSync(join(commonDir, "logs", BRANCH_PREFIX, prefix), { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? under(`${prefix}${entry.name}/`) : prefix + entry.name,
    );
  return existsSync(join(commonDir, "logs", BRANCH_PREFIX)) ? under("") : [];
}

export function readStashReflog(checkout: Checkout): Reflog {
  return readReflog(checkout, checkout.commonDir, "refs/stash");
}

export function readHeadReflog(checkout: Checkout): Reflog {
  return readReflog(checkout, checkout.gitDir, "HEAD");
}

/** A place in the reflog of HEAD. Its times cannot serve as one: they are whole seconds, from a clock that can be set. */
export function headReflogSize({ gitDir }: Checkout): number {
  return statSync(join(gitDir, "logs/HEAD"), { throwIfNoEntry: false })?.size ?? 0;
}

/** The entries since it had this smaller size. After `git gc` has shortened it, only the last of them. */
export function readHeadReflogAfter(checkout: Checkout, size: number): ReflogEntry[] {
  return parseEntries(splitLines(readFileSync(join(checkout.gitDir, "logs/HEAD")).toString("utf8", size)), FILE_LINE);
}

function readReflog(checkout: Checkout, gitDir: string, ref: string): Reflog {
  // Reading the file saves a process on every run.
  const file = join(gitDir, "logs", ref);
  try {
    const { birthtimeMs, mtimeMs } = statSync(file);
    const entries = parseEntries(splitLines(readFileSync(file, "utf8")), FILE_LINE);
    return { entries, bornAt: birthtimeMs, changedAt: mtimeMs };
  } catch {
    if (!existsSync(join(checkout.commonDir, "reftable"))) return { entries: [] };
    const args = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", ref, "--"];
    return { entries: parseEntries(splitLines(askGit(checkout.git, args) ?? "").reverse(), /^(\w+) \S+@\{(\d+)\} /) };
  }
}

function parseEntries(lines: string[], lead: RegExp): ReflogEntry[] {
  return lines.flatMap((line) => {
    const [whole, commit = "", seconds] = lead.exec(line) ?? [];
    return whole === undefined ? [] : [{ commit, time: Number(seconds) * 1000, message: line.slice(whole.length) }];
  });
}
