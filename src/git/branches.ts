import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readPlainFile } from "../system/files";
import { BRANCH_PREFIX, type Checkout } from "./checkout";
import { askGit, runGit, splitLines, type Git } from "./run";
import { settingsOf, valueOf } from "./settings";

const USUAL_DEFAULTS = ["main", "master", "trunk"];

export function branchTip(git: Git, branch: string): string | undefined {
  return askGit(git, ["show-ref", "--verify", "--hash", BRANCH_PREFIX + branch])?.trim();
}

export interface BranchTips {
  local: Map<string, string>;
  /** By the name without its remote. Where several remotes have a name, `origin` speaks for it. */
  remote: Map<string, string>;
  /** The branch that a remote's HEAD names. */
  remoteDefault: string | undefined;
  /** The local branches that were pushed, and that the remote has since deleted. */
  pruned: Set<string>;
}

export function readBranchTips(git: Git): BranchTips {
  const tips: BranchTips = { local: new Map(), remote: new Map(), remoteDefault: undefined, pruned: new Set() };
  const format = "--format=%(objectname) %(refname) %(symref) %(upstream)";
  const output = runGit(git, ["for-each-ref", format, "refs/heads", "refs/remotes"]);
  const rows = splitLines(output).map((line) => line.split(" "));
  const refs = new Set(rows.map(([, ref]) => ref));
  for (const [commit = "", ref = "", target = "", upstream = ""] of rows) {
    if (upstream.startsWith("refs/remotes/") && !refs.has(upstream)) tips.pruned.add(ref.slice(BRANCH_PREFIX.length));
    const [whole, remote] = /^refs\/remotes\/([^/]+)\//.exec(ref) ?? [];
    if (ref.startsWith(BRANCH_PREFIX)) tips.local.set(ref.slice(BRANCH_PREFIX.length), commit);
    if (whole === undefined) continue;
    const name = ref.slice(whole.length);
    if (name !== "HEAD") {
      if (remote === "origin" || !tips.remote.has(name)) tips.remote.set(name, commit);
    } else if (target.startsWith(whole) && (remote === "origin" || tips.remoteDefault === undefined)) {
      tips.remoteDefault = target.slice(whole.length);
    }
  }
  return tips;
}

/** The branch that work is merged into, if anything says which that is, and its tips here and on the remote. */
export function readDefaultBranch(git: Git, known = readBranchTips(git)): { name: string | undefined; tips: string[] } {
  const { local, remote, remoteDefault } = known;
  const exists = (name: string): boolean => local.has(name) || remote.has(name);
  // The setting is what `git init` would call a new one, so it speaks last.
  const name =
    remoteDefault ?? USUAL_DEFAULTS.find(exists) ?? [valueOf(settingsOf(git), "init.defaultbranch") ?? ""].find(exists);
  const tips = name === undefined ? [] : [local.get(name), remote.get(name)].filter((tip) => tip !== undefined);
  return { name, tips: [...new Set(tips)] };
}

/** Most work is done on the default branch, and there this spares every command a git call. False proves nothing. */
export function isPlainlyDefault({ commonDir }: Checkout, branch: string): boolean {
  const remoteHead = readPlainFile(join(commonDir, "refs/remotes/origin/HEAD"), 4096);
  if (remoteHead.kind === "read") return remoteHead.bytes.toString().trim() === `ref: refs/remotes/origin/${branch}`;
  const hasMain = (): boolean => existsSync(join(commonDir, "refs/heads/main"));
  return !existsSync(join(commonDir, "reftable")) && (branch === "main" || (branch === "master" && !hasMain()));
}

/** Each ref that the default branch may have, for a caller that has no time to ask which it is. */
export function possibleDefaultRefs(git: Git): string[] {
  const names = new Set([...USUAL_DEFAULTS, valueOf(settingsOf(git), "init.defaultbranch") ?? "main"]);
  const remote = settingsOf(git).flatMap(({ key }) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const prefix = `refs/remotes/${remote.includes("origin") ? "origin" : (remote[0] ?? "origin")}/`;
  return [`${prefix}HEAD`, ...[...names].flatMap((name) => [BRANCH_PREFIX + name, prefix + name])];
}

/** Whether `git pull` on this branch would bring the commit. */
export function isUpstream(git: Git, branch: string, commit: string): boolean {
  if (askGit(git, ["merge-base", "--is-ancestor", commit, `${branch}@{upstream}`]) !== undefined) return true;
  return Boolean(askGit(git, ["for-each-ref", "--count=1", `--contains=${commit}`, `refs/remotes/*/${branch}`]));
}

/** Whether the branch that is out was pushed, and the remote has since deleted it. */
export function isUpstreamGone(checkout: Checkout): boolean {
  const { git, branch } = checkout;
  const mayBe = valueOf(settingsOf(git), `branch.${branch}.merge`) !== undefined && !isPlainlyDefault(checkout, branch);
  return mayBe && askGit(git, ["rev-parse", "--quiet", "--verify", "@{upstream}"]) === undefined;
}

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

/** What HEAD did since it stood at `from`. A reftable has no file, so there that is the last time that it was at the commit. */
export function headEventsSince(checkout: Checkout, from: { head: string; reflogSize: number }): ReflogEvent[] {
  if (headLogSize(checkout) > from.reflogSize) {
    return parseEvents(readFileSync(join(checkout.gitDir, "logs/HEAD")).toString("utf8", from.reflogSize));
  }
  if (from.head === checkout.head || !hasReftable(checkout)) return [];
  const events = headEvents(checkout);
  const first = events.findLastIndex(({ commit }) => commit === from.head);
  return first === -1 ? [] : events.slice(first + 1);
}

export function stashEvents(repository: Repository): ReflogEvent[] {
  return eventsOf(repository, repository.commonDir, "refs/stash");
}

/** For each branch with a reflog, or the `only` one: how it was made, renamed and copied. A reftable gives all its events. */
export function namingEvents(repository: Repository, only?: string): Map<string, ReflogEvent[]> {
  if (hasReftable(repository) && only === undefined) return walkReflogs(repository, "--branches");
  if (hasReftable(repository) && only !== undefined) return new Map([[only, branchEvents(repository, only)]]);
  const events = new Map<string, ReflogEvent[]>();
  const visit = (name: string): void => {
    const path = join(repository.commonDir, "logs", BRANCH_PREFIX, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const inner of listFolder(path)) visit(name ? `${name}/${inner}` : inner);
    if (!stats?.isFile()) return;
    // A busy branch has thousands of other lines, and every command comes here.
    const lines = splitLines(readFileSync(path, "utf8")).filter((line) => line.includes("ranch: "));
    events.set(name, parseEvents(lines.join("\n")));
  };
  try {
    visit(only ?? "");
  } catch {
    // Git is deleting or renaming a branch. Those that were not read keep their records' names.
  }
  return events;
}

export function hasReftable({ commonDir }: Repository): boolean {
  return existsSync(join(commonDir, "reftable"));
}

function eventsOf(repository: Repository, gitDir: string, ref: string): ReflogEvent[] {
  try {
    // Reading the file saves a process on every run.
    return parseEvents(readFileSync(join(gitDir, "logs", ref), "utf8"));
  } catch {
    return hasReftable(repository) ? [...walkReflogs(repository, ref).values()].flat() : [];
  }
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
  if (message.startsWith("commit (merge)")) return { kind: "committed", how: "merged" };
  if (message.startsWith("commit")) return { kind: "committed", how: "plainly" };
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
