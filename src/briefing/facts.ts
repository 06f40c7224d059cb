// The computed facts about a record or a thread, worded once for `--resolve`, a start and `continue`.
import { HOST_TITLES, isHost } from "../base/conversation";
import type {
  Drift,
  DriftGap,
  GitStateName,
  RecordHeader,
  RecordSummary,
  Resolution,
  ResolvedHandover,
} from "../base/results";
import { counted, firstNames, safeLine, shellQuote, shorten } from "../base/text";
import { describeAge, parseTime } from "../base/time";
import { DETACHED } from "../base/tree-state";
import { maskLikelySecrets } from "../secrets/likely";
import type { FailedRun } from "../store/hook-runs";
import { isClosing, suffixOfId } from "../store/record";
import type { RecordReport } from "../work/report";
import type { MissingWork, Summary, Whereabouts } from "../work/summary";
import { COMMITTED } from "../work/thread";
import type { Block } from "./budget";

export type Fact = [name: string, value: string];

const MAX_NAMES_IN_LINE = 5;
const MAX_RESOLVED_FILES = 20;
const MAX_NAME_BYTES = 120;
export const ENDING_WORDS: Record<NonNullable<Summary["ending"]>, string> = {
  limit: "met a usage limit",
  failed: "ended with an error",
  interrupted: "was interrupted",
  done: "ended normally",
  running: "is still in a turn, or was cut off",
  unknown: "was cut off",
};
const GAP_REASONS: Record<DriftGap, string> = {
  commit_absent: "its commit is not here (try `git fetch`), so only its uncommitted files were compared",
  list_cut: "only part of its uncommitted files are known, and the others could not be compared",
  no_blobs: "the record has no hashes of its uncommitted files, so edits to those cannot be seen",
  unhashed_files: "some uncommitted files were too large, or not plain files, and could not be compared",
  filtered_files: "without running their filter, git could not tell whether some files changed",
  status_failed:
    "git could not tell which files were uncommitted, then or now; `git status` says why if it still fails",
};

export function factLine([name, value]: Fact): string {
  return `${name}: ${safeLine(value)}`;
}

/** One fact, or none. */
export function factsIf(holds: unknown, name: string, value: string): Fact[] {
  return holds ? [[name, value]] : [];
}

/** With likely secrets masked. */
export function factBlock(facts: readonly Fact[], weight: number): Block {
  return { lines: facts.map(([name, value]) => factLine([name, maskLikelySecrets(value)])), weight };
}

export function fileList(paths: readonly string[], most: number = MAX_NAMES_IN_LINE): string {
  const names = paths.slice(0, most).map((path) => shorten(path, MAX_NAME_BYTES));
  return firstNames(names, most, paths.length);
}

/** A thread in one line. `flags` are what its commands need in order to work from where the reader stands. */
export function threadFact(summary: Summary, now: number, flags = ""): Fact {
  const { id, status, name, hasNote, teammate, isCutOff, loss } = summary;
  const label = status === "open" && isCutOff ? "Cut off" : capitalised(status);
  const parts = [
    name && `${hasNote ? "its note is about" : "named"} ${JSON.stringify(shorten(name, MAX_NAME_BYTES))}`,
    summary.isEarlier && "history from an earlier branch of this name",
    ...workFacts(summary, now),
    loss && lossText(loss, flags),
    `\`majordomus continue ${id}${flags}\``,
  ];
  return [teammate ? "A teammate's" : label, parts.filter(Boolean).join("; ")];
}

/** A thread in a list to choose from. */
export function choiceLine(summary: Summary, now: number): string {
  return `${summary.id}  ${[summary.name, ...workFacts(summary, now)].filter(Boolean).join("; ")}`;
}

/** Who worked on it last, when, how that ended, and on which of `files`. */
export function workFacts(summary: Summary, now: number, files: readonly string[] = summary.files): string[] {
  const { host, at, ending, teammate, takenBy, uncommitted, hasNote, loss, status } = summary;
  const who = [
    teammate === COMMITTED ? "it came with a commit" : teammate && `by ${teammate}`,
    host && HOST_TITLES[host],
    describeAge(at, now),
    status !== "finished" && ending && ENDING_WORDS[ending],
  ];
  const open = files.filter((path) => uncommitted.includes(path));
  const rest = files.filter((path) => !uncommitted.includes(path) && !loss?.files.includes(path));
  return [
    who.filter(Boolean).join(", "),
    takenBy && `since taken up in ${HOST_TITLES[takenBy]}`,
    open.length > 0 && `uncommitted: ${fileList(open)}`,
    rest.length > 0 && `${open.length > 0 ? "also " : ""}changed ${fileList(rest)}`,
    files.length === 0 && !hasNote && "changed no file",
  ].filter((part) => typeof part === "string");
}

function lossText({ files, restore, unkept, committedOn }: MissingWork, flags = ""): string {
  if (committedOn) return `missing here, and committed on branch ${committedOn}: ${fileList(files)}`;
  const command = `\`majordomus restore ${restore ?? ""}${flags}\``;
  const allBut = unkept.length > 0 ? `all but ${fileList(unkept)}` : "";
  if (files.length === 0) return `a snapshot has its files${allBut && `, ${allBut}`}: ${command} puts them here`;
  const way = restore ? `${command} puts back ${allBut || "what it changed"}` : "no snapshot has them";
  return `missing (reset, stashed or left elsewhere): ${fileList(files)}; ${way}`;
}

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

export function ageOf({ created_at }: Pick<RecordSummary, "created_at">, now: number): string {
  return describeAge(parseTime(created_at) ?? now, now);
}

export function showCommand(id: string): string {
  return `majordomus show ${shellQuote(suffixOfId(id))}`;
}

/** Reasons not to take the note at its word. */
export function warningFacts({ handover, drift, loss }: RecordReport, branch: string, where?: Whereabouts): Fact[] {
  const { merged, earlier_branch: isEarlier, in_future: isInFuture, git_state: state } = handover;
  const behind = drift?.behind ?? 0;
  return [
    ...factsIf(merged, "Merged", "all of this note's work is in the default branch; the note is history"),
    ...factsIf(behind, "Behind", `this checkout is ${counted(behind, "commit")} behind the note; run \`git pull\``),
    ...factsIf(
      isEarlier,
      "Warning",
      "this branch was deleted and made anew after the note was written; the note is history",
    ),
    ...(merged ? [] : lossFacts(loss, drift !== null, where)),
    ...factsIf(isInFuture, "Warning", "the note is dated in the future; a clock is wrong, so its age is not known"),
    ...(where ? [whereaboutsFact(where)] : factsIf(state === "different_context", "Warning", notOutHere(branch))),
  ];
}

/** Work that lies in another worktree is not lost. */
export function lossFacts(loss: MissingWork | undefined, isHere: boolean, where: Whereabouts | undefined): Fact[] {
  if (!loss || (!isHere && (!where || where.worktree !== undefined))) return [];
  if (loss.files.length > 0) return [["Work", lossText(loss)]];
  return [["Restore", lossText(loss).replace(/here$/, isHere ? "here" : "back, on its branch")]];
}

function notOutHere(branch: string): string {
  return `it is from branch ${branch}, which is not checked out here`;
}

export function whereaboutsFact({ kind, branch, worktree, change, id, isLocal }: Whereabouts): Fact {
  if (change) return ["Warning", `the note is from the jj change ${change.slice(0, 12)}, which is not out here`];
  const source = branch === DETACHED ? "a detached HEAD" : `branch ${branch}`;
  if (kind === "bisected") return ["Bisecting", `it is from ${source}, to which \`git bisect reset\` returns`];
  if (kind === "followed") return ["Followed", `it is from ${source}; its work is here`];
  const fact = branch === DETACHED ? "it is from a detached HEAD that is not checked out here" : notOutHere(branch);
  if (worktree !== undefined) return ["Warning", `${fact}; its work lies in ${worktree}`];
  // `git switch` fails on a branch that this clone lacks.
  const way = isLocal ? `git switch ${shellQuote(branch)}` : `majordomus continue --checkout ${id}`;
  return ["Warning", branch === DETACHED ? fact : `${fact}; \`${way}\` goes to its work`];
}

/** Other records that the reader should know of. */
export function relatedFacts({ handover, newer, parallel }: Resolution, now: number): Fact[] {
  const about = (record: RecordSummary): string => ` (${ageOf(record, now)}, ${provenance(record)})`;
  const facts: Fact[] = newer ? [["Newer", `${newer.path}${about(newer)}; --newest picks it`]] : [];
  if (!parallel || parallel.id === newer?.id) return facts;
  return [...facts, parallelFact(parallel.id, about(parallel), handover !== null && isClosing({ header: handover }))];
}

/** `isFinished`: the line of work that the reader was given has ended. */
export function parallelFact(id: string, about: string, isFinished: boolean): Fact {
  const relation = isFinished ? "is still open on another line of work" : "also continues this work";
  return ["Parallel", `${id}${about} ${relation}; read it: \`${showCommand(id)}\``];
}

/** Where the record is from, when that is not plain. */
export function originFacts(handover: ResolvedHandover, branch: string): Fact[] {
  return [
    ...factsIf(handover.match === "same_branch", "From", provenance(handover)),
    ...factsIf(handover.branch !== branch, "Branch", `the note was written on ${handover.branch}`),
    ...factsIf(isHost(handover.agent), "Agent", handover.agent ?? ""),
  ];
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

/** How the code has changed `since` a note or a turn. */
export function changeFacts(drift: Drift, state: GitStateName, since: string, mostFiles: number): Fact[] {
  const { commits, subjects, work, behind, files, files_total: total } = drift;
  const newest = (commits ?? 0) > subjects.length ? `; the newest ${subjects.length} follow` : "";
  const facts = [
    ...factsIf(commits, "Commits", `${commits ?? 0} since ${since}${newest}`),
    ...subjects.map((subject): Fact => ["Commit", subject]),
    ...factsIf(
      work === "present" && state === "diverged",
      "Work",
      "present; its commits are in HEAD in rewritten form",
    ),
    ...factsIf(work === "unknown" && !behind, "Work", `unknown; git cannot tell whether the work of ${since} is here`),
    ...drift.gaps.map((gap): Fact => ["Incomplete", GAP_REASONS[gap]]),
  ];
  // What has yet to be pulled would read as deleted.
  if (behind > 0 || (total === 0 && !drift.complete)) return facts;
  const shown = files.slice(0, mostFiles);
  const listed = files.length < total ? `The first ${files.length}` : "All of them";
  const all = since === "the note" ? `. ${listed}: majordomus handover --resolve --json` : "";
  const count = `${total === 0 ? "no file" : counted(total, "file")} since ${since}`;
  return [
    ...facts,
    ["Changed", shown.length < total ? `${count}, ${shown.length} shown${all}` : count],
    ...shown.map(({ path, change, to, named }): Fact => [
      capitalised(change),
      `${path}${to === null ? "" : ` to ${to}`}${named ? " (named in the note)" : ""}`,
    ]),
  ];
}

/** What `--resolve` prints above the note. The first five lines keep their order and form. */
export function resolutionLines(report: RecordReport, branch: string, now: number): string[] {
  const { handover, drift } = report;
  const changes = drift ? changeFacts(drift, handover.git_state, "the note", MAX_RESOLVED_FILES) : [];
  const facts: Fact[] = [
    ["Handover", handover.path],
    ["Match", handover.match],
    ["Git state", handover.git_state],
    ["Created", `${handover.created_at} (${ageOf(handover, now)})`],
    ["Task", handover.task_id],
    ...factsIf(handover.outcome !== undefined, "Outcome", handover.outcome ?? ""),
    ...factsIf(handover.freshness !== "fresh" && !isClosing({ header: handover }), "Freshness", handover.freshness),
    ...warningFacts(report, branch),
    ...relatedFacts(report, now),
    ...originFacts(handover, branch),
    ...verifyFacts(handover, drift),
    ...changes.filter(([name]) => name !== "Changed" || drift?.files_total !== 0),
  ];
  return facts.map(factLine);
}

function provenance({ origin, worktree }: RecordSummary): string {
  return `${origin === "written" ? "written in" : `${origin} from`} ${shorten(worktree, 120)}`;
}

/** What went wrong where nobody was looking. `sync` is the automatic sync's word. */
export function troubleFacts([run, ...others]: readonly FailedRun[], sync: string | undefined, now: number): Fact[] {
  const facts: Fact[] = sync === undefined ? [] : [["Sync", sync]];
  if (!run) return facts;
  const { host, event, failure } = run;
  const more = others.length > 0 ? ` (and ${counted(others.length, "other hook")})` : "";
  const which = `\`hook ${event}\` of ${host}${more}, ${describeAge(failure.at, now)}`;
  return [["Hook failed", `${which}: ${shorten(failure.message, 200)}; \`majordomus doctor\` says more`], ...facts];
}
