// What the code's ref is to hold of the user's own threads.
import { DELETED } from "../base/tree-state";
import { partsOf, type Manifest } from "../code/parcel";
import { pathOf, type Snapshot } from "../code/snapshot";
import type { TreeEdit } from "../git/bare";
import { TURN_LIFETIME } from "../store/journal";
import { keepsOf } from "../store/policy-file";
import type { Workspace } from "../store/workspace";
import { storeAdopted, withTranscripts } from "../work/adopt";
import { identifyCaller } from "../work/caller";
import { isOnlyCallers } from "../work/choose";
import { withTurnsSeen } from "../work/continue";
import { newestSnapshot } from "../work/notes";
import { readWork, type Work } from "../work/read";
import { hasNoteOrChange, isOpen, isUsers, notedAt, type Thread } from "../work/thread";
import { readView, type View } from "../work/view";
import { wordsReader } from "../work/words";
import { prepareCode } from "./code-outgoing";
import type { Exchange, SyncedCode } from "./exchange";
import { findSecrets } from "./items";
import { rememberSentTurns } from "./refs";
import { allowedOf, MAX_NOTES, textsOf, TURNS, turnsToSend, type SentTurns } from "./turns";
import { orderOfSnapshot, versionMark, type Travelled } from "./versions";

/** One thread's folder in the ref. */
export interface Folder {
  /** Each part's blob. */
  parts: Map<string, string>;
  /** Each is undefined when it is absent or damaged. */
  manifest?: Manifest;
  sent?: SentTurns;
}

/** By step id. */
export type CodeTree = Map<string, Folder>;

/** One round's work on the tree. */
export interface Sending {
  exchange: Exchange;
  view: View;
  tree: CodeTree;
  changes: TreeEdit[];
  result: SyncedCode;
  /** To be remembered once the push has gone through. */
  travelled: Travelled[];
}

/** A turn that was cut off gets its second snapshot, and a conversation that only a transcript shows gets a journal. */
export async function seeLatestWork(workspace: Workspace): Promise<void> {
  const { work, now } = withTurnsSeen(await readWork(workspace));
  const view = readView(withTranscripts(work, {}, now), { now });
  for (const thread of view.here) if (travels(view, thread) && isRecent(view, thread)) storeAdopted(view, thread);
}

function isRecent({ world }: Work, { newest }: Thread): boolean {
  return world.now() - newest.at < TURN_LIFETIME;
}

/** Besides open work, that which came from another machine and was settled here: the other has yet to learn how. */
function travels(work: Work, thread: Thread): boolean {
  const hasCome = thread.turns.some(({ worktree }) => worktree === undefined) && isRecent(work, thread);
  return thread.teammate === undefined && (isOpen(thread) || (thread.status === "settled" && hasCome));
}

function threadIn({ threads }: Work, id: string, folder: Folder | undefined): Thread | undefined {
  const own = threads.filter(isUsers);
  const withStep = own.find(({ steps }) => steps.some((step) => step.id === id));
  return withStep ?? own.find((each) => each.id === folder?.sent?.thread);
}

/** Nothing, if the folder has just these turns already. */
function turnsChange(id: string, there: SentTurns | undefined, sent: SentTurns): TreeEdit[] {
  const text = JSON.stringify(sent);
  const isSame = there ? JSON.stringify(there) === text : sent.turns.length === 0;
  return isSame ? [] : [[`${id}/${TURNS}`, Buffer.from(text)]];
}

/** Takes out of `tree` the threads that have ended, and the words that have expired or that the user has opted out of. */
export function takeAway({ view, tree, changes }: Sending, sends: boolean): void {
  const keeps = keepsOf(view);
  const now = view.world.now();
  // Nothing is erased on a guess, nor for hooks that may be off for a day.
  const allowed = keeps.isCertain && keeps.hooks ? keeps : { prompts: true, replies: true };
  for (const [id, folder] of tree) {
    const { sent } = folder;
    const thread = threadIn(view, id, folder);
    const isOld = now - (thread?.newest.at ?? sent?.turns.at(-1)?.ended_at ?? now) >= TURN_LIFETIME;
    const isOver = isOld || thread?.status === "finished" || thread?.status === "merged";
    // Work may be stashed, or its branch deleted, just because it goes on elsewhere. So only `--code` judges by that.
    const isJudged = sends && thread?.newest.worktree !== undefined;
    if ((isOver || isJudged) && !(thread && travels(view, thread))) {
      tree.delete(id);
      changes.push([id, undefined]);
    } else if (sent) {
      folder.sent = { ...sent, turns: sent.turns.map((turn) => allowedOf(turn, allowed, now)) };
      changes.push(...turnsChange(id, sent, folder.sent));
    }
  }
}

/** Adds every thread that travels. Returns this machine's snapshots that the remote then has. */
export async function addThreads(sending: Sending): Promise<Snapshot[]> {
  const { exchange, view, tree, result } = sending;
  const keeps = keepsOf(view);
  // Code is of no use without its note, and in a dry run a thread lacks what would have arrived.
  const unready = [...exchange.result.held_back.map(({ id }) => id), ...(exchange.dryRun ? result.received : [])];
  const passed = unready.map((id) => threadIn(view, id, tree.get(id)));
  const carried: Snapshot[] = [];
  const asking = { ...view, caller: identifyCaller(view) };
  if (!keeps.code) view.world.warn("keep_code is false, so no files and no commits are sent");
  for (const [index, thread] of view.threads.entries()) {
    exchange.progress?.("checking code", (100 * index) / view.threads.length);
    const { status, newest, branch } = thread;
    if (status === "deleted" && newest.worktree !== undefined && isRecent(view, thread))
      result.withheld.push({ id: newest.id, path: null, why: `its branch ${branch} was deleted` });
    // The turn that asks for this sync is no work to take along.
    const isAsking = !hasNoteOrChange(thread) && isOnlyCallers(asking, thread);
    const isWorkedOnHere = thread.steps.some(({ worktree }) => worktree !== undefined);
    if (!travels(view, thread) || !isWorkedOnHere || isAsking || passed.includes(thread)) continue;
    const snapshot = await addThread(sending, thread);
    if (snapshot) carried.push(snapshot);
  }
  return carried;
}

/** Puts the thread's newest snapshot and its turns in place of what the ref has of it. Returns that, if it is ours. */
async function addThread(sending: Sending, thread: Thread): Promise<Snapshot | undefined> {
  const { exchange, view, tree, result } = sending;
  const keeps = keepsOf(view);
  const { store, dryRun } = exchange;
  const code = keeps.code ? newestSnapshot(view, thread) : undefined;
  const { id } = code?.step ?? thread.newest;
  const earlier = [...tree].filter(([each, folder]) => threadIn(view, each, folder) === thread);
  // With no snapshot of its own, this machine adds only turns to what another has sent.
  const own = code?.snapshot.isReceived ? undefined : code;
  const [name = id, there] = (own ? earlier.find(([each]) => each === id) : earlier[0]) ?? [];
  const outgoing = own && prepareCode(view, own, there?.manifest);
  if (typeof outgoing === "string") return void result.withheld.push({ id, path: null, why: outgoing });
  const { withheld, parcel, texts = [], commits = 0 } = outgoing ?? {};
  result.withheld.push(...(withheld ?? []).map((file) => ({ id, ...file })));

  const said = exchange.chat && keeps.replies ? wordsReader(view)(thread) : undefined;
  const before = earlier.flatMap(([, { sent }]) => sent?.turns ?? []);
  const turns = turnsToSend(thread, said, before)
    .map((turn) => (said ? allowedOf(turn, keeps, view.world.now()) : turn))
    // Without its words, a turn that a note covers tells nothing.
    .filter((turn) => turn.words ?? (turn.end_order > notedAt(thread) || turn.id === name))
    .map((turn) => {
      // A file that stays here would pass for lost work there.
      const files = turn.files.filter(([path]) => !withheld?.some((file) => file.path === path));
      return { ...turn, files: withheld ? files : (before.find((each) => each.id === turn.id) ?? turn).files };
    });
  const sent = { thread: thread.id, notes: thread.notes.slice(-MAX_NOTES).map((note) => note.id), turns };
  const changes = [
    ...(parcel ? partsOf(parcel) : []).map(([part, bytes]): TreeEdit => [`${name}/${part}`, bytes]),
    ...turnsChange(name, parcel ? undefined : there?.sent, sent),
  ];
  if (changes.length === 0) return own?.snapshot;

  const chat = exchange.chat ? turns.flatMap(textsOf).join("\n") : undefined;
  const names = turns.flatMap(({ branch, files }) => [branch, ...files.map(([path]) => path)]);
  texts.push(["its turns' list of files", names.join("\n")], ["its conversation", chat ?? ""]);
  const hits = exchange.allowSecrets ? [] : await findSecrets(name, texts);
  if (hits.length > 0) return void result.held_back.push(...hits);
  for (const [each] of earlier) if (parcel || each !== name) sending.changes.push([each, undefined]);
  sending.changes.push(...changes);
  const files = parcel?.manifest.files.map(pathOf) ?? [];
  const leaving = own?.snapshot.files.filter(({ path }) => files.includes(path)) ?? [];
  const untracked = leaving.filter(({ base }) => base === DELETED).map(pathOf);
  const { branch } = thread;
  result.leaving.push({
    id: name,
    branch,
    commits,
    files,
    untracked,
    turns: turns.length,
    chat: dryRun ? chat : undefined,
  });
  if (!dryRun) rememberSentTurns(store, sent);
  if (own && parcel) {
    const { snapshot, worktree } = own.step;
    const [order, marks] = [orderOfSnapshot(own.step), leaving.map(versionMark)];
    sending.travelled.push({ snapshot, thread: thread.id, worktree, order, marks });
  }
  return own?.snapshot;
}
