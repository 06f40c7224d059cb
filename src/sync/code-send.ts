// What the code's ref is to hold of the user's own threads.
import { DELETED } from "../base/tree-state";
import { partsOf, type Manifest } from "../code/parcel";
import { pathOf, type Snapshot } from "../code/snapshot";
import type { TreeEdit } from "../git/bare";
import type { Policy } from "../policy/policy";
import { TURN_LIFETIME } from "../store/journal";
import type { Keeps } from "../store/policy-file";
import type { Workspace } from "../store/workspace";
import { storeAdopted, withTranscripts } from "../work/adopt";
import { identifyCaller } from "../work/caller";
import { isOnlyCallers } from "../work/choose";
import { newestSnapshot } from "../work/notes";
import type { Work } from "../work/read";
import { readSeenWork } from "../work/story";
import { hasNoteOrChange, isOpen, type Thread } from "../work/thread";
import { readView, type View } from "../work/view";
import { wordsReader } from "../work/words";
import { prepareCode } from "./code-outgoing";
import type { Exchange } from "./exchange";
import { findSecrets, type HeldBack } from "./items";
import { rememberSentTurns } from "./refs";
import { allowedOf, MAX_NOTES, textsOf, TURNS, turnsToSend, type SentTurns } from "./turns";
import { orderOfSnapshot, rememberVersions } from "./versions";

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

/** What leaves of one thread. */
export interface Leaving {
  id: string;
  branch: string;
  commits: number;
  files: string[];
  untracked: string[];
  turns: number;
  /** What was said in them. Only in a dry run with `--chat`. */
  chat?: string;
}

export interface Chosen {
  changes: TreeEdit[];
  leaving: Leaving[];
  held_back: HeldBack[];
  /** A file that stays here, or with no `path` all of a thread's code. */
  withheld: { id: string; path: string | null; why: string }[];
  /** This machine's snapshots that the remote has afterwards. */
  carried: Snapshot[];
}

interface Sending extends Exchange {
  view: View;
  keeps: Keeps;
  tree: CodeTree;
}

/** A turn that was cut off gets its second snapshot, and a conversation that only a transcript shows gets a journal. */
export async function seeLatestWork(workspace: Workspace, keeps: Keeps, policy: Policy): Promise<void> {
  const { work, now } = await readSeenWork(workspace, keeps, {});
  const view = readView(withTranscripts(work, { caller: {} }, now), {}, policy, { now });
  for (const thread of view.here)
    if (travels(view, thread) && isRecent(view, thread)) storeAdopted(view, thread, keeps);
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
  const own = threads.filter(({ teammate }) => teammate === undefined);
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
export function takeAway(view: View, tree: CodeTree, keeps: Keeps, sends: boolean): TreeEdit[] {
  const now = view.world.now();
  // Nothing is erased on a guess, nor for hooks that may be off for a day.
  const allowed = keeps.isCertain && keeps.hooks ? keeps : { prompts: true, replies: true };
  return [...tree].flatMap(([id, folder]): TreeEdit[] => {
    const { sent } = folder;
    const thread = threadIn(view, id, folder);
    const isOld = now - (thread?.newest.at ?? sent?.turns.at(-1)?.ended_at ?? now) >= TURN_LIFETIME;
    const isOver = isOld || thread?.status === "finished" || thread?.status === "merged";
    // Work may be stashed, or its branch deleted, just because it goes on elsewhere. So only `--code` judges by that.
    const isJudged = sends && thread?.newest.worktree !== undefined;
    if ((isOver || isJudged) && !(thread && travels(view, thread))) {
      tree.delete(id);
      return [[id, undefined]];
    }
    if (!sent) return [];
    folder.sent = { ...sent, turns: sent.turns.map((turn) => allowedOf(turn, allowed, now)) };
    return turnsChange(id, sent, folder.sent);
  });
}

/** Every thread that travels, but for those of the steps that are `passedOver`. */
export async function chooseCode(sending: Sending, passedOver: readonly string[]): Promise<Chosen> {
  const { view, keeps, tree } = sending;
  const chosen: Chosen = { changes: [], leaving: [], held_back: [], withheld: [], carried: [] };
  const passed = passedOver.map((id) => threadIn(view, id, tree.get(id)));
  const asking = { ...view, caller: identifyCaller(view) };
  if (!keeps.code) view.world.warn("keep_code is false, so no files and no commits are sent");
  for (const [index, thread] of view.threads.entries()) {
    sending.progress?.("checking code", (100 * index) / view.threads.length);
    const { status, newest, branch } = thread;
    if (status === "deleted" && newest.worktree !== undefined && isRecent(view, thread))
      chosen.withheld.push({ id: newest.id, path: null, why: `its branch ${branch} was deleted` });
    // The turn that asks for this sync is no work to take along.
    const isAsking = !hasNoteOrChange(thread) && isOnlyCallers(asking, thread);
    const isWorkedOnHere = thread.steps.some(({ worktree }) => worktree !== undefined);
    if (travels(view, thread) && isWorkedOnHere && !isAsking && !passed.includes(thread))
      await addThread(sending, thread, chosen);
  }
  return chosen;
}

/** Puts the thread's newest snapshot and its turns in place of what the ref has of it. */
async function addThread(sending: Sending, thread: Thread, chosen: Chosen): Promise<void> {
  const { store, view, keeps, tree, dryRun } = sending;
  const code = keeps.code ? newestSnapshot(view, thread) : undefined;
  const { id } = code?.step ?? thread.newest;
  const earlier = [...tree].filter(([each, folder]) => threadIn(view, each, folder) === thread);
  // With no snapshot of its own, this machine adds only turns to what another has sent.
  const own = code?.snapshot.isReceived ? undefined : code;
  const [name = id, there] = (own ? earlier.find(([each]) => each === id) : earlier[0]) ?? [];
  const outgoing = own && prepareCode(view, thread, own, there?.manifest);
  if (typeof outgoing === "string") return void chosen.withheld.push({ id, path: null, why: outgoing });
  const { withheld, parcel, texts = [], commits = 0 } = outgoing ?? {};
  chosen.withheld.push(...(withheld ?? []).map((file) => ({ id, ...file })));

  const said = sending.chat && keeps.replies ? wordsReader(view, keeps)(thread) : undefined;
  const before = earlier.flatMap(([, { sent }]) => sent?.turns ?? []);
  const notedAt = thread.notes.at(-1)?.order ?? 0;
  const turns = turnsToSend(thread, said, before)
    .map((turn) => (said ? allowedOf(turn, keeps, view.world.now()) : turn))
    // Without its words, a turn that a note covers tells nothing.
    .filter((turn) => turn.words ?? (turn.end_order > notedAt || turn.id === name))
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

  if (changes.length > 0) {
    const chat = sending.chat ? turns.flatMap(textsOf).join("\n") : undefined;
    const names = turns.flatMap(({ branch, files }) => [branch, ...files.map(([path]) => path)]);
    texts.push(["its turns' list of files", names.join("\n")], ["its conversation", chat ?? ""]);
    const hits = sending.allowSecrets ? [] : await findSecrets(name, texts);
    if (hits.length > 0) return void chosen.held_back.push(...hits);
    const replaced = earlier.filter(([each]) => parcel ?? each !== name);
    chosen.changes.push(...replaced.map(([each]): TreeEdit => [each, undefined]), ...changes);
    const files = parcel?.manifest.files ?? [];
    chosen.leaving.push({
      id: name,
      branch: thread.branch,
      commits,
      files: files.map(pathOf),
      untracked: files.filter(({ base }) => base === DELETED).map(pathOf),
      turns: turns.length,
      chat: dryRun ? chat : undefined,
    });
    if (!dryRun) rememberSentTurns(store, sent);
    if (!dryRun && own) rememberVersions(store, thread, own.snapshot, orderOfSnapshot(own.step));
  }
  if (own) chosen.carried.push(own.snapshot);
}
