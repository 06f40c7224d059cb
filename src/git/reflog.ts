import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { CodeState } from "../base/tree-state";
import { listFolder } from "../system/files";
import { BRANCH_PREFIX, type Checkout } from "./checkout";
import { askGit, splitLines } from "./run";

export type RefChange =
  /** `reset`: made anew over a branch of this name, as by `switch -C`. `source` is as the user typed it. */
  | { kind: "created" | "reset"; source: string }
  /** Branch names. In a switch, a detached HEAD goes by its commit. */
  | { kind: "renamed" | "copied" | "switched"; from: string; to: string }
  /** A commit was made here. `picked` is a cherry-pick, a revert or a mailed patch. */
  | { kind: "committed"; how: "plainly" | "merged" | "picked" | "rebased" }
  /** `git reset`. */
  | { kind: "rewound" }
  /** It moved and no commit was made: a fast-forward, or the start or end of a rebase. */
  | { kind: "followed" }
  | { kind: "other" };

/** One entry of a reflog. */
export type ReflogEvent = RefChange & {
  /** Where the ref pointed afterwards. */
  commit: string;
  /** Milliseconds, cut to whole seconds. */
  time: number;
};

type Repository = Pick<Checkout, "git" | "commonDir" | "gitDir">;

/** Oldest first. Empty where git keeps none, as in a bare repository or for a deleted branch. */
export function branchEvents(repository: Repository, branch: string): ReflogEvent[] {
  return eventsOf(repository, repository.commonDir, BRANCH_PREFIX + branch);
}

/** Of this worktree's HEAD. */
export function headEvents(repository: Repository): ReflogEvent[] {
  return eventsOf(repository, repository.gitDir, "HEAD");
}

/** A place in the reflog of HEAD. Its times cannot serve as one: they are whole seconds, from a clock that can be set. */
export function headLogSize({ gitDir }: Repository): number {
  return statSync(join(gitDir, "logs/HEAD"), { throwIfNoEntry: false })?.size ?? 0;
}

/** Between two such places. A reftable has no file, so there they are the last times that HEAD was at those commits. */
export function headEventsBetween(repository: Repository, from: CodeState, to: CodeState): ReflogEvent[] {
  const [start, end] = [from.reflogSize, to.reflogSize];
  if (start === undefined || end === undefined) return [];
  if (end > start) return parseEvents(readFileSync(join(repository.gitDir, "logs/HEAD")).toString("utf8", start, end));
  if (from.tree.head === to.tree.head || !hasReftable(repository)) return [];
  const all = headEvents(repository);
  const events = all.slice(0, all.findLastIndex(({ commit }) => commit === to.tree.head) + 1);
  const first = events.findLastIndex(({ commit }) => commit === from.tree.head);
  return first === -1 ? [] : events.slice(first + 1);
}

export function stashEvents(repository: Repository): ReflogEvent[] {
  return eventsOf(repository, repository.commonDir, "refs/stash");
}

/** By branch, in at most one git call. */
export function allBranchEvents(repository: Repository): Map<string, ReflogEvent[]> {
  if (hasReftable(repository)) return walkReflogs(repository, "--branches");
  const under = (name: string): string[] => {
    const inside = listFolder(join(repository.commonDir, "logs", BRANCH_PREFIX, name));
    return inside.length > 0 ? inside.flatMap((inner) => under(name ? `${name}/${inner}` : inner)) : [name];
  };
  const all = under("").map((branch) => [branch, branchEvents(repository, branch)] as const);
  return new Map(all.filter(([, events]) => events.length > 0));
}

function hasReftable({ commonDir }: Repository): boolean {
  return existsSync(join(commonDir, "reftable"));
}

function eventsOf(repository: Repository, gitDir: string, ref: string): ReflogEvent[] {
  let text: string;
  try {
    // Reading the file saves a process on every run.
    text = readFileSync(join(gitDir, "logs", ref), "utf8");
  } catch {
    return hasReftable(repository) ? [...walkReflogs(repository, ref).values()].flat() : [];
  }
  return parseEvents(text);
}

function parseEvents(text: string): ReflogEvent[] {
  return splitLines(text).flatMap((line) => {
    const [lead, commit = "", seconds] = /^\w+ (\w+) [^\t]*> (\d+) [-+]\d+\t?/.exec(line) ?? [];
    return lead === undefined ? [] : { commit, time: Number(seconds) * 1000, ...changeOf(line.slice(lead.length)) };
  });
}

function walkReflogs({ git }: Repository, refs: string): Map<string, ReflogEvent[]> {
  const args = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gD %gs", refs, "--"];
  const events = new Map<string, ReflogEvent[]>();
  for (const line of splitLines(askGit(git, args) ?? "").reverse()) {
    const [lead, commit = "", ref = "", seconds] = /^(\w+) (\S+)@\{(\d+)\} /.exec(line) ?? [];
    if (lead === undefined) continue;
    const event = { commit, time: Number(seconds) * 1000, ...changeOf(line.slice(lead.length)) };
    if (events.get(ref)?.push(event) === undefined) events.set(ref, [event]);
  }
  return events;
}

function changeOf(message: string): RefChange {
  if (message.startsWith("commit")) {
    return { kind: "committed", how: message.startsWith("commit (merge)") ? "merged" : "plainly" };
  }
  const [, made, source = ""] = /^branch: (Created from|Reset to) (.*)$/.exec(message) ?? [];
  if (made) return { kind: made === "Reset to" ? "reset" : "created", source };
  const [, verb, from = "", to = ""] =
    /^(checkout): moving from (\S+) to (\S+)$/.exec(message) ??
    /^branch: (renamed|copied) refs\/heads\/(\S+) to refs\/heads\/(\S+)$/i.exec(message) ??
    [];
  if (verb) return { kind: verb === "renamed" || verb === "copied" ? verb : "switched", from, to };
  if (message.startsWith("reset:")) return { kind: "rewound" };
  if (/^(?:rebase|pull)\b[^:]*\((?:pick|reword|edit|squash|fixup|continue)\)/.test(message)) {
    return { kind: "committed", how: "rebased" };
  }
  if (/^(?:rebase|pull --rebase)|: fast-forward$/i.test(message)) return { kind: "followed" };
  return /^(?:cherry-pick|revert|am)\b/.test(message) ? { kind: "committed", how: "picked" } : { kind: "other" };
}
