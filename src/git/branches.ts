// Branches: where each stands, which is the default one, and what its reflog says that it did.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { orElse } from "../base/failure";
import { checksum } from "../base/text";
import { readOrThrow, withSlashes } from "../system/files";
import { BRANCH_PREFIX, gitFileLine, type Checkout } from "./checkout";
import { askGit, askLines, runGit, splitLines, type Git } from "./run";
import { settingsOf, valueOf } from "./settings";

const USUAL_DEFAULTS = ["main", "master", "trunk"];

export interface BranchTips {
  local: Map<string, string>;
  /** By the name without its remote. Where several remotes have a name, `origin` speaks for it. */
  remote: Map<string, string>;
  /** The branch that a remote's HEAD names. */
  remoteDefault?: string;
  /** The local branches that were pushed, and that the remote has since deleted. */
  pruned: Set<string>;
}

export function branchTip(git: Git, branch: string): string | undefined {
  return askLines(git, ["show-ref", "--verify", "--hash", BRANCH_PREFIX + branch])[0];
}

export function readBranchTips(git: Git): BranchTips {
  const tips: BranchTips = { local: new Map(), remote: new Map(), pruned: new Set() };
  const format = "--format=%(objectname) %(refname) %(symref:lstrip=3) %(upstream)";
  const output = runGit(git, ["for-each-ref", format, "refs/heads", "refs/remotes"]);
  const rows = splitLines(output).map((line) => line.split(" "));
  const refs = new Set(rows.map(([, ref]) => ref));
  for (const [commit = "", ref = "", target, upstream = ""] of rows) {
    const [, remote, name = ""] = /^refs\/(?:heads|remotes\/([^/]+))\/(.+)/s.exec(ref) ?? [];
    if (upstream.startsWith("refs/remotes/") && !refs.has(upstream)) tips.pruned.add(name);
    if (ref.startsWith(BRANCH_PREFIX)) tips.local.set(name, commit);
    else if (name !== "HEAD" && (remote === "origin" || !tips.remote.has(name))) tips.remote.set(name, commit);
    else if (name === "HEAD" && target && (remote === "origin" || !tips.remoteDefault)) tips.remoteDefault = target;
  }
  return tips;
}

/** Of the branches that descend from a commit, the ten that were last committed to. */
export function branchesFrom(git: Git, commit: string): { branch: string; tip: string }[] {
  const options = ["--format=%(objectname) %(refname:lstrip=2)", "--sort=-committerdate", "--count=10"];
  const rows = askLines(git, ["for-each-ref", ...options, `--contains=${commit}`, BRANCH_PREFIX]);
  return rows.map((row) => row.split(" ")).map(([tip = "", branch = ""]) => ({ branch, tip }));
}

/** The branch that work is merged into, if anything says which that is, and its tips here and on the remote. */
export function readDefaultBranch(git: Git, known = readBranchTips(git)): { name: string | undefined; tips: string[] } {
  const { local, remote, remoteDefault } = known;
  const name = remoteDefault ?? defaultNames(git).find((each) => local.has(each) || remote.has(each));
  const tips = name === undefined ? [] : [local.get(name), remote.get(name)].filter((tip) => tip !== undefined);
  return { name, tips: [...new Set(tips)] };
}

/** The setting is what `git init` would call a new one, so it speaks last. */
function defaultNames(git: Git): string[] {
  return [...new Set([...USUAL_DEFAULTS, valueOf(settingsOf(git), "init.defaultbranch") ?? "main"])];
}

/** Most work is done on the default branch, and there this spares every command a git call. False proves nothing. */
export function isPlainlyDefault(checkout: Checkout, branch: string): boolean {
  const remoteHead = gitFileLine(checkout.commonDir, "refs/remotes/origin/HEAD");
  if (remoteHead !== "") return remoteHead === `ref: refs/remotes/origin/${branch}`;
  const hasMain = (): boolean => existsSync(join(checkout.commonDir, "refs/heads/main"));
  return !hasReftable(checkout) && (branch === "main" || (branch === "master" && !hasMain()));
}

/** Each ref that the default branch may have, for a caller that has no time to ask which it is. */
export function possibleDefaultRefs(git: Git): string[] {
  const remotes = settingsOf(git).flatMap(({ key }) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const prefix = `refs/remotes/${remotes.includes("origin") ? "origin" : (remotes[0] ?? "origin")}/`;
  return [`${prefix}HEAD`, ...defaultNames(git).flatMap((name) => [BRANCH_PREFIX + name, prefix + name])];
}

/** Changes whenever one of these refs does, and takes no git call. Throws where refs are not plain files. */
export function stampOfRefs({ commonDir }: Checkout, refs: readonly string[]): string {
  const read = (name: string): string => readOrThrow(join(commonDir, name), 4096)?.toString().trim() ?? "";
  if (read("HEAD").endsWith("/.invalid")) throw new Error("the refs are in a reftable");
  const commits = refs.map((ref) => read(ref).replace(/^ref: (.*)/, (line, target: string) => line + read(target)));
  const { ino, ctimeMs } = statSync(join(commonDir, "packed-refs"), { throwIfNoEntry: false }) ?? {};
  return checksum(JSON.stringify([refs, commits, ino, ctimeMs]));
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

/** The kinds of entry in a reflog, by the first pattern that fits its message. */
const MESSAGES = [
  ["merged", /^commit \(merge\)/],
  ["committed", /^commit/],
  ["switched", /^checkout: moving from (\S+) to (\S+)$/],
  ["created", /^branch: Created from (.*)/],
  // Made anew over a branch of this name, as by `switch -C`.
  ["reset", /^branch: Reset to (.*)/],
  ["renamed", /^branch: renamed refs\/heads\/(\S+) to refs\/heads\/(\S+)$/i],
  ["copied", /^branch: copied refs\/heads\/(\S+) to refs\/heads\/(\S+)$/i],
  ["rewound", /^reset:/],
  ["rebased", /^(?:rebase|pull)\b[^:]*\((?:pick|reword|edit|squash|fixup|continue)\)/],
  // It moved and no commit was made: a fast-forward, or the start or end of a rebase.
  ["followed", /^(?:rebase|pull --rebase)|: fast-forward$/i],
  ["picked", /^(?:cherry-pick|revert|am)\b/],
] as const;

export interface ReflogEvent {
  kind: (typeof MESSAGES)[number][0] | "other";
  /** Where the ref pointed afterwards. */
  commit: string;
  /** Milliseconds, cut to whole seconds. */
  time: number;
  /** The names in its message. A detached HEAD goes by its commit, and a new branch is `from` what the user typed. */
  from: string;
  to: string;
}

/** Oldest first. Empty where git keeps none, as in a bare repository or for a deleted branch. */
export function branchEvents(checkout: Checkout, branch: string): ReflogEvent[] {
  return readReflog(checkout, BRANCH_PREFIX + branch);
}

export function headEvents(checkout: Checkout): ReflogEvent[] {
  return readReflog(checkout, "HEAD");
}

/** A place in the reflog of HEAD. Its times cannot serve as one: they are whole seconds, from a clock that can be set. */
export function headLogSize({ gitDir }: Checkout): number {
  return statSync(join(gitDir, "logs/HEAD"), { throwIfNoEntry: false })?.size ?? 0;
}

/** What HEAD did since it stood at `head`. A reftable has no size to mark that by, so there it is HEAD's last visit to `head`. */
export function headEventsSince(checkout: Checkout, head: string, reflogSize: number): ReflogEvent[] {
  if (!hasReftable(checkout)) return headLogSize(checkout) > reflogSize ? readReflog(checkout, "HEAD", reflogSize) : [];
  const events = head === checkout.head ? [] : headEvents(checkout);
  return events.slice(events.findLastIndex(({ commit }) => commit === head) + 1 || Infinity);
}

/** For each branch with a reflog, or the `only` one: how it was made, renamed and copied. A reftable gives all its events. */
export function namingEvents(checkout: Checkout, only?: string): Map<string, ReflogEvent[]> {
  if (hasReftable(checkout)) return walkReflogs(checkout, only === undefined ? "--branches" : BRANCH_PREFIX + only);
  const folder = join(checkout.commonDir, "logs", BRANCH_PREFIX);
  const names = only ? [only] : orElse([], () => readdirSync(folder, { recursive: true, encoding: "utf8" }));
  const events = new Map<string, ReflogEvent[]>();
  for (const name of names) {
    // A busy branch has thousands of other lines, and every command comes here.
    const lines = logLines(join(folder, name))?.filter((line) => line.includes("ranch: "));
    if (lines) events.set(withSlashes(name), lines.flatMap(parseLogLine));
  }
  return events;
}

export function hasReftable({ commonDir }: Checkout): boolean {
  return existsSync(join(commonDir, "reftable"));
}

/** Reading the file saves a process on every run. */
export function readReflog(checkout: Checkout, ref: string, fromByte = 0): ReflogEvent[] {
  if (hasReftable(checkout)) return [...walkReflogs(checkout, ref).values()].flat();
  const path = join(ref === "HEAD" ? checkout.gitDir : checkout.commonDir, "logs", ref);
  return logLines(path, fromByte)?.flatMap(parseLogLine) ?? [];
}

function logLines(path: string, fromByte = 0): string[] | undefined {
  return orElse(undefined, () => readFileSync(path).toString("utf8", fromByte).split("\n"));
}

function parseLogLine(line: string): ReflogEvent | [] {
  const [, commit, seconds, message] = /^\w+ (\w+) [^\t]*> (\d+) [-+]\d+\t?(.*)/s.exec(line) ?? [];
  return commit === undefined ? [] : eventOf(commit, seconds, message);
}

function walkReflogs({ git }: Checkout, refs: string): Map<string, ReflogEvent[]> {
  const args = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gD %gs", refs, "--"];
  const events = new Map<string, ReflogEvent[]>();
  for (const line of askLines(git, args).reverse()) {
    const [, commit = "", name = "", seconds, message] =
      /^(\w+) (?:refs\/heads\/)?(\S+)@\{(\d+)\} (.*)/s.exec(line) ?? [];
    if (!events.has(name)) events.set(name, []);
    events.get(name)?.push(eventOf(commit, seconds, message));
  }
  return events;
}

function eventOf(commit: string, seconds = "", message = ""): ReflogEvent {
  const [kind = "other", pattern] = MESSAGES.find(([, each]) => each.test(message)) ?? [];
  const [, from = "", to = ""] = pattern?.exec(message) ?? [];
  return { kind, commit, time: Number(seconds) * 1000, from, to };
}
