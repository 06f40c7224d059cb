// What the code ref is to hold of the user's own threads.
import { checksum } from "../base/text";
import { DELETED } from "../base/tree-state";
import { parcelOf, type Manifest } from "../code/parcel";
import type { LeftOut } from "../code/snapshot";
import type { Policy } from "../policy/policy";
import { TURN_LIFETIME } from "../store/journal";
import type { Keeps } from "../store/policy-file";
import { storeAdopted, withTranscripts } from "../work/adopt";
import { identifyCaller } from "../work/caller";
import { isOnlyCallers } from "../work/choose";
import { newestSnapshot } from "../work/notes";
import type { Work } from "../work/read";
import { readSeenWork } from "../work/story";
import { hasNoteOrChange, isOpen, type Thread } from "../work/thread";
import { readView, type View } from "../work/view";
import { wordsReader } from "../work/words";
import { prepareCode, selectFiles } from "./code-outgoing";
import { folderOf, withTurns, type CodeTree, type Folder } from "./code-ref";
import type { Exchange } from "./exchange";
import { findSecrets, type HeldBack } from "./items";
import type { OpenRemote } from "./open-remote";
import { rememberSentTurns } from "./refs";
import { allowedOf, MAX_NOTES, textsOf, turnsToSend, type SentTurn, type SentTurns } from "./turns";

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
  leaving: Leaving[];
  held_back: HeldBack[];
  /** A file that stays here, or with no `path` all of a thread's code. */
  withheld: { id: string; path: string | null; why: string }[];
  /** This machine's snapshots that the remote has afterwards. */
  carried: Manifest[];
}

/** One attempt to push, which changes `tree`. One that loses a race begins anew. */
interface Attempt {
  open: OpenRemote;
  exchange: Exchange;
  view: View;
  keeps: Keeps;
  tree: CodeTree;
}

/** A turn that was cut off gets its second snapshot, and a conversation that only a transcript shows gets a journal. */
export async function seeLatestWork(open: OpenRemote, keeps: Keeps, policy: Policy): Promise<void> {
  const { work, now } = await readSeenWork(open, keeps, {});
  const view = readView(withTranscripts(work, { caller: {} }, now), {}, policy, { now });
  for (const thread of view.here) {
    if (travels(view, thread) && open.world.now() - thread.newest.at < TURN_LIFETIME) storeAdopted(view, thread, keeps);
  }
}

/** Besides open work, that which came from another machine and was settled here: the other has yet to learn how. */
function travels({ world }: Work, thread: Thread): boolean {
  const { status, turns, newest, teammate } = thread;
  const hasCome = turns.some(({ worktree }) => worktree === undefined) && world.now() - newest.at < TURN_LIFETIME;
  return teammate === undefined && (isOpen(thread) || (status === "settled" && hasCome));
}

function threadIn({ threads }: Work, id: string, folder: Folder | undefined): Thread | undefined {
  const own = threads.filter(({ teammate }) => teammate === undefined);
  return (
    own.find(({ steps }) => steps.some((step) => step.id === id)) ??
    own.find((each) => each.id === folder?.sent?.thread)
  );
}

/** Takes out the threads that have ended, and the words that have expired or that the user has since opted out of. */
export function takeAway(view: View, tree: CodeTree, keeps: Keeps, sends: boolean): void {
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
    const turns = sent?.turns.map((turn) => allowedOf(turn, allowed, now)) ?? [];
    if ((isOver || isJudged) && !(thread && travels(view, thread))) tree.delete(id);
    else if (sent) tree.set(id, withTurns(folder, { ...sent, turns }));
  }
}

/** Adds every thread that travels, but for those of the steps that are `passedOver`. */
export async function addThreads(attempt: Attempt, passedOver: readonly string[]): Promise<Chosen> {
  const { open, view, keeps, tree } = attempt;
  const chosen: Chosen = { leaving: [], held_back: [], withheld: [], carried: [] };
  const passed = passedOver.map((id) => threadIn(view, id, tree.get(id)));
  const asking = { ...view, caller: identifyCaller(view) };
  if (!keeps.code) open.world.warn("keep_code is false, so no files and no commits are sent");
  for (const [index, thread] of view.threads.entries()) {
    open.progress("checking code", (100 * index) / view.threads.length);
    const { status, newest, branch } = thread;
    if (status === "deleted" && newest.worktree !== undefined && open.world.now() - newest.at < TURN_LIFETIME)
      chosen.withheld.push({ id: newest.id, path: null, why: `its branch ${branch} was deleted` });
    // The turn that asks for this sync is no work to take along.
    const isAsking = !hasNoteOrChange(thread) && isOnlyCallers(asking, thread);
    if (travels(view, thread) && !isAsking && !passed.includes(thread)) await addThread(attempt, thread, chosen);
  }
  const sent = [...tree.values()].flatMap((folder) => folder.sent ?? []);
  if (!open.dryRun && chosen.leaving.length > 0) rememberSentTurns(open.store, sent);
  return chosen;
}

/** Puts the thread's newest snapshot and its turns in place of what the tree has of it. */
async function addThread(attempt: Attempt, thread: Thread, chosen: Chosen): Promise<void> {
  const { open, exchange, view, keeps, tree } = attempt;
  const code = keeps.code ? newestSnapshot(view, thread) : undefined;
  const { id, order, snapshot } = code?.step ?? thread.newest;
  const earlier = [...tree].filter(([each, folder]) => threadIn(view, each, folder) === thread);
  const selected = code && !code.snapshot.isReceived ? selectFiles(view, code) : undefined;
  if (typeof selected === "string") return void chosen.withheld.push({ id, path: null, why: selected });
  // With no snapshot of its own, this machine adds only turns to what another has sent.
  const [name = id, there] = (selected ? earlier.find(([each]) => each === id) : earlier[0]) ?? [];
  const source = checksum(JSON.stringify([snapshot, selected?.withheld]));
  const outgoing = selected && there?.manifest?.source !== source ? prepareCode(view, selected) : undefined;
  if (typeof outgoing === "string") return void chosen.withheld.push({ id, path: null, why: outgoing });
  if (outgoing) Object.assign(outgoing.parcel.manifest, { source, taken_at: Math.floor(order) });
  chosen.withheld.push(...((outgoing ?? selected)?.withheld ?? []).map((file) => ({ id, ...file })));

  const before = earlier.flatMap(([, { sent }]) => sent?.turns ?? []);
  const sent = turnsLeaving(attempt, thread, name, before, selected?.withheld);
  const folder = withTurns(outgoing || !there ? folderOf(outgoing?.parcel) : there, sent);
  if (folder !== there && folder.parts.size > 0 && thread.steps.some(({ worktree }) => worktree !== undefined)) {
    const chat = exchange.chat ? sent.turns.flatMap(textsOf).join("\n") : undefined;
    const names = sent.turns.flatMap(({ branch, files }) => [branch, ...files.map(([path]) => path)]);
    const texts: [string, Buffer][] = [
      ...(outgoing?.texts ?? []),
      ["its turns' list of files", Buffer.from(names.join("\n"))],
      ["its conversation", Buffer.from(chat ?? "")],
    ];
    const hits = exchange.allowSecrets ? [] : await findSecrets(name, texts);
    if (hits.length > 0) return void chosen.held_back.push(...hits);
    for (const [each] of earlier) tree.delete(each);
    tree.set(name, folder);
    const files = outgoing?.parcel.manifest.files ?? [];
    chosen.leaving.push({
      id: name,
      branch: thread.branch,
      commits: outgoing?.commits ?? 0,
      files: files.map(({ path }) => path),
      untracked: files.flatMap(({ path, base }) => (base === DELETED ? path : [])),
      turns: sent.turns.length,
      chat: open.dryRun ? chat : undefined,
    });
  }
  // As the files lay here, and not in git's form, since they are held against the worktree.
  const paths = new Set(folder.manifest?.files.map(({ path }) => path));
  const local = folder.manifest && code && parcelOf(view.store, code.snapshot, "")?.manifest;
  if (local) chosen.carried.push({ ...local, files: local.files.filter(({ path }) => paths.has(path)) });
}

/** `step` is the one with the snapshot. `withheld` is undefined when that is another machine's. */
function turnsLeaving(
  { exchange, view, keeps }: Attempt,
  thread: Thread,
  step: string,
  there: readonly SentTurn[],
  withheld: readonly LeftOut[] | undefined,
): SentTurns {
  const said = exchange.chat && keeps.replies ? wordsReader(view, keeps)(thread) : undefined;
  const hasCome = thread.steps.some(({ worktree }) => worktree === undefined);
  const notedAt = thread.notes.at(-1)?.order ?? 0;
  const turns = turnsToSend(thread, said, there).flatMap((whole) => {
    const turn = said ? allowedOf(whole, keeps, view.world.now()) : whole;
    // Without its words, a turn that a note covers tells only the machine that the work came from which files to drop.
    const isTelling = turn.end_order > notedAt || turn.id === step || (hasCome && turn.files.length > 0);
    if (!turn.words && !isTelling) return [];
    // A file that stays here would pass for lost work there.
    const files = withheld
      ? turn.files.filter(([path]) => !withheld.some((file) => file.path === path))
      : (there.find(({ id }) => id === turn.id) ?? turn).files;
    return { ...turn, files };
  });
  return { thread: thread.id, notes: thread.notes.slice(-MAX_NOTES).map(({ id }) => id), turns };
}
