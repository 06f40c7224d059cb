// Taking a thread up, and all that `continue` is worded from.
import { callerKey, type Caller, type Host } from "../base/conversation";
import { errorMessage, Failure } from "../base/failure";
import { isObjectId } from "../base/tree-state";
import type { Capture } from "../code/capture";
import { readSnapshot } from "../code/snapshot";
import { branchTip, headEvents } from "../git/branches";
import { isBranchName } from "../git/checkout";
import { committedSinceTime } from "../git/snapshot-commits";
import { diffCommits } from "../git/trees";
import { worktreeKey } from "../git/worktrees";
import { firstLine } from "../note/sections";
import type { Policy } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { readJournal } from "../store/journal";
import type { Keeps } from "../store/policy-file";
import type { Workspace } from "../store/workspace";
import { storeAdopted, withTranscripts } from "./adopt";
import { lookAtWorktree, seeUnendedTurns, unendedTurns } from "./look";
import { nameOfTurns, newestSnapshot, noteOf } from "./notes";
import { findStep, readWork, readWorkAsStored, type Work } from "./read";
import { reportOnCode, reportOnNote, type DriftReport, type NoteReport } from "./report";
import { isCallersRunning, summarise, whereaboutsOf, type Summary, type Whereabouts } from "./summary";
import { filesOf, shortId, type Thread } from "./thread";
import type { View } from "./view";
import { wordsReader, type ThreadWords } from "./words";
import { joinThread, takeOver } from "./write";

export interface Story {
  now: number;
  policy: Policy;
  /** The ids of the thread, and of its newest step. */
  thread: string;
  newest: string;
  summary: Summary;
  whereabouts: Whereabouts | undefined;
  note: NoteReport | undefined;
  noteOrder: number | undefined;
  /** The first line of what `done` said, if it is finished. */
  closing: string | undefined;
  words: ThreadWords;
  /** How the code has moved since its newest snapshot, if that is a turn's. */
  code: DriftReport | undefined;
  /** Those of its files that commits have touched since it began. */
  committed: Set<string>;
}

/** `isCompacted`: after a compaction a conversation needs its running turn too. */
export function readStory(view: View, thread: Thread, keeps: Keeps, isCompacted = false): Story {
  const { world, policy } = view;
  const all = wordsReader(view, keeps)(thread);
  const last = all.turns.at(-1);
  const isAsking =
    last?.conversation !== undefined &&
    last.conversation === callerKey(view.caller) &&
    last.ending === undefined &&
    last.steps.every((step) => isCallersRunning(view, step));
  const key = callerKey(view.caller);
  // A note may have joined it to a thread whose conversations it never asked for.
  const isUnasked = isCompacted && !thread.joins.some(({ conversation }) => conversation === key);
  const turns = all.turns.filter(
    ({ conversation }) => !isUnasked || conversation === undefined || conversation === key,
  );
  const words = { ...all, turns: isAsking && !isCompacted ? turns.slice(0, -1) : turns };
  if (isUnasked && last && !turns.includes(last)) Object.assign(words, { todos: [], summary: undefined });
  const note = thread.notes.length > 0 ? reportOnNote(view, thread) : undefined;
  const whereabouts = note ? note.whereabouts : whereaboutsOf(view, thread);
  const newest = newestSnapshot(view, thread);
  const isHere = whereabouts === undefined || whereabouts.kind === "followed";
  const code = newest?.step.kind === "turn" ? reportOnCode(view, newest, isHere) : undefined;
  // Its snapshot also has what others left uncommitted.
  const files = new Set(filesOf(thread.turns));
  const isOwnLoss =
    code?.loss !== undefined && (code.loss.files.length === 0 || code.loss.files.some((path) => files.has(path)));
  const name = nameOfTurns(words.turns);
  const summary = summarise(view, thread, name, note?.loss ?? (isOwnLoss ? code.loss : undefined));
  // The transcript may know an end that no hook saw.
  const ending =
    summary.ending === "running" || summary.ending === "unknown"
      ? (words.turns.at(-1)?.ending ?? summary.ending)
      : summary.ending;
  return {
    now: world.now(),
    policy,
    thread: thread.id,
    newest: thread.newest.id,
    summary: { ...summary, ending },
    whereabouts,
    note,
    noteOrder: thread.notes.at(-1)?.order,
    closing: thread.closing && firstLine(maskLikelySecrets(noteOf(view, thread.closing))),
    words,
    // A snapshot that was taken only when its transcript was found cannot tell what changed after the turn.
    code: newest?.step.kind === "turn" && newest.step.end?.asOf !== undefined && !isOwnLoss ? undefined : code,
    committed: committedFiles(view, thread),
  };
}

export function committedFiles({ checkout, store }: Work, { turns, uncommitted, branch }: Thread): Set<string> {
  const [first] = turns;
  if (!first || filesOf(turns).every((path) => uncommitted.includes(path))) return new Set();
  const tip =
    branch === checkout.branch || !isBranchName(branch)
      ? checkout.head
      : (branchTip(checkout.git, branch) ?? checkout.head);
  const began = readSnapshot(store, first.prompt.snapshot)?.head;
  const movedAt = began === undefined && first.worktree === store.root ? headEvents(checkout).at(-1)?.time : undefined;
  // Nothing was committed here since it began, which spares a call of git.
  const isUnmoved = tip === checkout.head && (movedAt ?? Infinity) < first.prompt.clock - 1000;
  const since =
    (began === undefined ? undefined : diffCommits(checkout.git, began, tip)) ??
    (isUnmoved ? new Map<string, number>() : committedSinceTime(checkout.git, first.prompt.clock - 1000));
  // What another machine's turn committed may have yet to arrive.
  const hasArrived = readSnapshot(store, turns.findLast(({ snapshot }) => snapshot)?.snapshot)?.head === tip;
  const away = turns.flatMap(({ files, worktree }) =>
    worktree === undefined && !hasArrived ? [...files].flatMap(([path, version]) => (version === "" ? path : [])) : [],
  );
  return new Set([...since.keys(), ...away]);
}

/** The work with this worktree's unended turns looked at, which is how a turn that was cut off gets its files. */
export async function readSeenWork(
  workspace: Workspace,
  keeps: Keeps,
  caller: Caller,
): Promise<{ work: Work; now?: Capture }> {
  const work = await readWork(workspace, { caller });
  const own = caller.conversation && readJournal(workspace.store, caller.conversation, worktreeKey(workspace.checkout));
  if (!keeps.hooks || unendedTurns(work, work.journals, own).length === 0) return { work };
  const look = lookAtWorktree(work, keeps);
  seeUnendedTurns(work, look, keeps, work.journals, own);
  return { work: readWorkAsStored(workspace, { caller, journals: work.journals }), now: look.now };
}

/** The work in which an ID can be found, if that takes the transcripts of conversations that no hook saw. */
export function workKnowing(work: Work, reference: string, caller: Caller): Work {
  try {
    findStep(work, reference);
    return work;
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "not_found" || !isObjectId(reference)) throw error;
    return withTranscripts(work, { caller, reference });
  }
}

/** Makes the thread the caller's own. `host` is the one that a person is about to start on it. */
export function takeUp(view: View, thread: Thread, keeps: Keeps, host?: Host): void {
  const { world, caller } = view;
  const isRepeat =
    caller.conversation &&
    !thread.closing &&
    view.own.at(-1) === thread &&
    thread.joins.at(-1)?.conversation === callerKey(caller);
  try {
    storeAdopted(view, thread, keeps);
    if (thread.teammate !== undefined) takeOver(view, thread);
    if (!isRepeat) joinThread(view, thread, host);
  } catch (error) {
    // A sandbox may guard the vault. Then the agent's tool hook, or its transcript, tells what it took up.
    if (!caller.conversation || caller.isOneOfSeveral) {
      world.warn(
        `that you took this up is not remembered (${errorMessage(error)}); hand over with --thread ${shortId(thread.newest)}`,
      );
    }
  }
}
