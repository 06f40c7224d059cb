// The computed facts about a record, worded once for `--resolve` and for the briefing.
import type { Drift, DriftGap, RecordHeader, RecordSummary, Resolution, ResolvedHandover } from "../base/results";
import { counted, firstNames, safeLine, shellQuote, shorten } from "../base/text";
import { describeAge, parseTime } from "../base/time";
import { DETACHED } from "../base/tree-state";
import { isClosing, suffixOfId } from "../store/record";

export type Fact = [name: string, value: string];

/** Where a thread is, when that is not the branch that is out. */
export interface Whereabouts {
  /** `followed`: its work has come here. */
  kind: "followed" | "bisected" | "elsewhere";
  branch: string;
  /** The one that has the branch out. */
  worktree?: string;
  /** In a jj checkout. */
  change?: string;
}

const MAX_NAMES_IN_LINE = 5;
const GAP_REASONS: Record<DriftGap, string> = {
  commit_absent: "the note's commit is not here (try `git fetch`), so only the files that it lists were compared",
  list_cut: "the record lists only part of its uncommitted files, and the others could not be compared",
  no_blobs: "the record has no hashes of its uncommitted files, so edits to those cannot be seen",
  unhashed_files: "some uncommitted files were too large, or not plain files, and could not be compared",
  filtered_files: "without running their filter, git could not tell whether some files changed",
  status_failed:
    "git could not tell which files were uncommitted, then or now; `git status` says why if it still fails",
};

export function factLine([name, value]: Fact): string {
  return `${name}: ${safeLine(value)}`;
}

export function ageOf({ created_at }: Pick<RecordSummary, "created_at">, now: number): string {
  return describeAge(parseTime(created_at) ?? now, now);
}

export function showCommand(id: string): string {
  return `majordomus show ${shellQuote(suffixOfId(id))}`;
}

/** Reasons not to take the note at its word. */
export function warningFacts(
  handover: ResolvedHandover,
  drift: Drift | null,
  branch: string,
  where?: Whereabouts,
): Fact[] {
  const facts: Fact[] = [];
  if (handover.merged) facts.push(["Merged", "all of this note's work is in the default branch; the note is history"]);
  if (drift?.behind)
    facts.push(["Behind", `this checkout is ${counted(drift.behind, "commit")} behind the note; run \`git pull\``]);
  if (handover.earlier_branch) {
    facts.push(["Warning", "this branch was deleted and made anew after the note was written; the note is history"]);
  }
  if (drift?.work === "missing") {
    const names = drift.missing_files.map((path) => shorten(path, 120));
    const files = firstNames(names, MAX_NAMES_IN_LINE, drift.missing_files_total);
    facts.push(["Work", `missing; back to what it was before the work (reset, stashed or left elsewhere): ${files}`]);
  }
  // Work that lies in another worktree is not lost.
  if (handover.restorable !== undefined && !handover.merged && (drift || (where && where.worktree === undefined))) {
    const command = `\`majordomus restore ${shellQuote(handover.restorable)}\``;
    facts.push(["Restore", `a snapshot has this work: ${command} puts it back${drift ? "" : ", on its branch"}`]);
  }
  if (handover.in_future)
    facts.push(["Warning", "the note is dated in the future; a clock is wrong, so its age is not known"]);
  if (where) facts.push(whereaboutsFact(where));
  else if (handover.git_state === "different_context") facts.push(["Warning", notOutHere(branch)]);
  return facts;
}

function notOutHere(branch: string): string {
  return `the note is from branch ${branch}, which is not checked out here`;
}

function whereaboutsFact({ kind, branch, worktree, change }: Whereabouts): Fact {
  if (change) return ["Warning", `the note is from the jj change ${change.slice(0, 12)}, which is not out here`];
  const source = branch === DETACHED ? "a detached HEAD" : `branch ${branch}`;
  if (kind === "bisected") return ["Bisecting", `the note is from ${source}, to which \`git bisect reset\` returns`];
  if (kind === "followed") return ["Followed", `the note is from ${source}; its work is here`];
  const fact =
    branch === DETACHED ? "the note is from a detached HEAD that is not checked out here" : notOutHere(branch);
  if (worktree !== undefined) return ["Warning", `${fact}; its work lies in ${worktree}`];
  return ["Warning", branch === DETACHED ? fact : `${fact}; \`git switch ${shellQuote(branch)}\` goes to its work`];
}

/** Other records that the reader should know of. */
export function relatedFacts({ handover, newer, parallel }: Resolution, now: number): Fact[] {
  const facts: Fact[] = [];
  if (newer) facts.push(["Newer", `${newer.path} (${ageOf(newer, now)}, ${provenance(newer)}); --newest picks it`]);
  if (parallel && parallel.id !== newer?.id) {
    const about = `${ageOf(parallel, now)}, ${provenance(parallel)}`;
    const relation =
      handover && isClosing({ header: handover })
        ? "is still open on another line of work"
        : "also continues this work";
    facts.push(["Parallel", `${parallel.id} (${about}) ${relation}; read it: ${showCommand(parallel.id)}`]);
  }
  return facts;
}

/** Where the record is from, when that is not plain. */
export function originFacts(handover: ResolvedHandover, branch: string): Fact[] {
  const facts: Fact[] = [];
  if (handover.match === "same_branch") facts.push(["From", provenance(handover)]);
  if (handover.branch !== branch) facts.push(["Branch", `named ${handover.branch} when the note was written`]);
  if (handover.agent !== undefined) facts.push(["Agent", handover.agent]);
  return facts;
}

/** How the `--verify` command ended, if there was one. */
export function verifyResult(
  { verify_command: command, verify_exit: status = 0, verify_seconds: seconds = 0 }: RecordHeader,
  bytes: number,
): string | undefined {
  return command && `${shorten(command, bytes)} ${status === 0 ? "passed" : "failed"} (exit ${status}, ${seconds} s)`;
}

export function verifyFacts(handover: ResolvedHandover, drift: Drift | null): Fact[] {
  const result = verifyResult(handover, 120);
  const same = drift?.complete ? "the code is unchanged since" : "cannot tell whether the code is the same";
  return result ? [["Verify", `${result}; ${drift?.files_total ? "the code has changed since" : same}`]] : [];
}

/** All of the drift but its list of files. */
export function driftFacts(handover: ResolvedHandover, drift: Drift): Fact[] {
  const facts: Fact[] = [];
  if (drift.commits) {
    const older = drift.commits - drift.subjects.length;
    facts.push([
      "Commits",
      `${drift.commits} since the note${older > 0 ? `; the newest ${drift.subjects.length} follow` : ""}`,
    ]);
    facts.push(...drift.subjects.map((subject): Fact => ["Commit", subject]));
  }
  if (drift.work === "present" && handover.git_state === "diverged") {
    facts.push(["Work", "present; its commits are in HEAD in rewritten form"]);
  }
  if (drift.work === "unknown" && drift.behind === 0)
    facts.push(["Work", "unknown; git cannot tell whether what the note describes is here"]);
  return [...facts, ...drift.gaps.map((gap): Fact => ["Incomplete", GAP_REASONS[gap]])];
}

export function fileFacts({ files, files_total: total, behind }: Drift, most: number): Fact[] {
  // What has yet to be pulled would read as deleted.
  if (total === 0 || behind > 0) return [];
  const shown = files.slice(0, most);
  const all = `${files.length < total ? `The first ${files.length}` : "All of them"}: majordomus handover --resolve --json`;
  const count = `${counted(total, "file")} since the note`;
  return [
    ["Changed", shown.length < total ? `${count}, ${shown.length} shown. ${all}` : count],
    ...shown.map(fileFact),
  ];
}

export function fileFact({
  path,
  change,
  to,
  named,
}: {
  path: string;
  change: string;
  to: string | null;
  named?: boolean;
}): Fact {
  const name = change.charAt(0).toUpperCase() + change.slice(1);
  return [name, `${path}${to === null ? "" : ` to ${to}`}${named ? " (named in the note)" : ""}`];
}

function provenance({ origin, worktree }: RecordSummary): string {
  return `${origin === "written" ? "written in" : `${origin} from`} ${shorten(worktree, 120)}`;
}
