// Taking a thread up, and all that `continue` is worded from.
import { callerKey, type Host } from "../base/conversation";
import { errorMessage } from "../base/failure";
import { isObjectId } from "../base/tree-state";
import type { Capture } from "../code/capture";
import { readSnapshot } from "../code/snapshot";
import { branchTip } from "../git/branches";
import { isBranchName } from "../git/checkout";
import { committedSinceTime } from "../git/snapshot-commits";
import { diffCommits } from "../git/trees";
import { firstLine } from "../note/sections";
import type { Policy } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { journalOf } from "../store/journal";
import { keepsOf, policyOf } from "../store/policy-file";
import { storeAdopted, threadNamed, withTranscripts } from "./adopt";
import { nameOfTurns, newestSnapshot, noteOf } from "./notes";
import { readWorkAsStored, type Work } from "./read";
import { reportOnCode, reportOnNote, type DriftReport, type NoteReport } from "./report";
import { isCallersRunning, summarise, whereaboutsOf, type Summary, type Whereabouts } from "./summary";
import { filesOf, shortId, type Thread, type Turn } from "./thread";
import { snapshotUnendedTurns, takeSnapshot, unendedTurns } from "./turn-changes";
import type { View } from "./view";
import { isCallersTurn, wordsReader, type ThreadWords } from "./words";
import { joinThread, takeOver } from "./write";

export interface ContinueFacts {
  now: number;
  policy: Policy;
  thread: Thread;
  summary: Summary;
  whereabouts: Whereabouts | undefined;
  note: NoteReport | undefined;
  /** The first line of what `done` said, if it was finished. */
  closing: string | undefined;
  words: ThreadWords;
  /** How the code has moved since its newest snapshot, if that is a turn's. */
  code: DriftReport | undefined;
  /** Those of its files that commits have touched since it began. */
  committed: Set<string>;
}

/** For a caller that takes the thread up, or with `isCompacted` for one that is in it and has lost its context. */
export function readContinueFacts(view: View, thread: Thread, isCompacted = false): ContinueFacts {
  const words = wordsReader(view)(thread);
  const [key, last] = [callerKey(view.caller), words.turns.at(-1)];
  if (!isCompacted && last && isCallersTurn(view, last) && last.steps.every((step) => isCallersRunning(view, step)))
    words.turns.pop();
  // A chat that came into the thread by a note, not by `continue`, gets only its own turns back.
  if (isCompacted && !thread.joins.some(({ conversation }) => conversation === key)) {
    words.turns = words.turns.filter(({ conversation = key }) => conversation === key);
    if (words.turns.at(-1) !== last) Object.assign(words, { todos: [], summary: undefined });
  }

  const note = thread.notes.length > 0 ? reportOnNote(view, thread) : undefined;
  const whereabouts = note ? note.whereabouts : whereaboutsOf(view, thread);
  // A snapshot that was taken only when its transcript was found can tell of a loss, but not of what changed since.
  const isAdopted = ({ end }: Turn): boolean => end?.asOf !== undefined;
  const hasNothingToTell = !whereabouts && thread.turns.every(isAdopted) && isAllUncommitted(thread);
  const newest = hasNothingToTell ? undefined : newestSnapshot(view, thread);
  const turn = newest?.step.kind === "turn" ? newest.step : undefined;
  const code = turn && newest && reportOnCode(view, newest, !whereabouts || whereabouts.kind === "followed");
  // Its snapshot also has what others left uncommitted.
  const isOwn = (path: string): boolean => thread.turns.some(({ files }) => files.has(path));
  const loss = code?.loss?.files.length === 0 || code?.loss?.files.some(isOwn) ? code.loss : undefined;
  const summary = summarise(view, thread, nameOfTurns(words.turns), note?.loss ?? loss);
  // The transcript may know an end that no hook saw.
  if (summary.ending === "running" || summary.ending === "unknown")
    summary.ending = words.turns.at(-1)?.ending ?? summary.ending;
  if (summary.status === "finished" && !isCompacted) summary.status = "open";
  return {
    now: view.world.now(),
    policy: policyOf(view),
    thread,
    summary,
    whereabouts,
    note,
    closing: thread.closing && firstLine(maskLikelySecrets(noteOf(view, thread.closing))),
    words,
    code: turn && isAdopted(turn) && !loss ? undefined : code,
    committed: committedFiles(view, thread),
  };
}

function isAllUncommitted({ turns, uncommitted }: Thread): boolean {
  return filesOf(turns).every((path) => uncommitted.includes(path));
}

export function committedFiles({ checkout, store }: Work, thread: Thread): Set<string> {
  const { turns, branch } = thread;
  const { git, head } = checkout;
  const [first] = turns;
  if (!first || isAllUncommitted(thread)) return new Set();
  const tip = (branch !== checkout.branch && isBranchName(branch) && branchTip(git, branch)) || head;
  const began = readSnapshot(store, first.prompt.snapshot)?.head;
  const since = (began && diffCommits(git, began, tip)) || committedSinceTime(git, first.prompt.clock - 1000);
  // What another machine's turn committed may have yet to arrive.
  const hasArrived = readSnapshot(store, turns.findLast(({ snapshot }) => snapshot)?.snapshot)?.head === tip;
  const away = turns.flatMap(({ files, worktree }) => (worktree === undefined && !hasArrived ? [...files] : []));
  return new Set([...since.keys(), ...away.flatMap(([path, version]) => (version === "" ? path : []))]);
}

/** Gives this worktree's unended turns their second snapshot, which is how a turn that was cut off gets its files. */
export function withTurnsSeen(work: Work): { work: Work; now?: Capture } {
  const { caller, journals } = work;
  const own = caller.conversation && journalOf(work, caller);
  if (!keepsOf(work).hooks || unendedTurns(work, journals, own).length === 0) return { work };
  const taken = takeSnapshot(work);
  snapshotUnendedTurns(work, taken, journals, own);
  return { work: readWorkAsStored(work, { caller, journals }), now: taken.now };
}

/** Adds the conversations that no hook saw, if the ID is not found without them. */
export function withTranscriptOf(work: Work, reference: string): Work {
  return threadNamed(work, reference) || !isObjectId(reference) ? work : withTranscripts(work, { reference });
}

/** What `continue` changes: it stores the turns that only a transcript had, takes over a teammate's, and joins. */
export function takeUp(view: View, thread: Thread, host?: Host): void {
  const { world, caller } = view;
  const isIn = caller.conversation && !thread.closing && view.own.at(-1) === thread;
  try {
    storeAdopted(view, thread);
    if (thread.teammate !== undefined) takeOver(view, thread);
    if (!isIn || thread.joins.at(-1)?.conversation !== callerKey(caller)) joinThread(view, thread, host);
  } catch (error) {
    // A sandbox may guard the vault. Then the agent's tool hook, or its transcript, tells what it took up.
    if (caller.conversation && !caller.isOneOfSeveral) return;
    const way = `hand over with --thread ${shortId(thread.newest)}`;
    world.warn(`that you took this up is not remembered (${errorMessage(error)}); ${way}`);
  }
}
