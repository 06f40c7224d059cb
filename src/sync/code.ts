// The code's ref: `version`, and a folder for each thread, named for the step whose snapshot it holds. Any sync receives
// from it and takes away what is over; only `--code` sends.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { assemble, isWhole, MANIFEST, parseManifest, storeParcel, type Manifest } from "../code/parcel";
import { isKept, MAX_TOTAL_BYTES, putSnapshot, readSnapshot, type Snapshot } from "../code/snapshot";
import { refTooLarge, type TreeEdit } from "../git/bare";
import type { Git } from "../git/run";
import { readObjects } from "../git/trees";
import { markRecord, readRecordMarks, unmarkRecord } from "../store/objects";
import { keepsOf } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { forgottenIds } from "../store/vault";
import { forgetSteps } from "../work/expire";
import { readWorkAsStored, type Work } from "../work/read";
import type { Thread, Turn } from "../work/thread";
import { readWholeView } from "../work/view";
import { addThreads, seeLatestWork, takeAway, type CodeTree, type Folder } from "./code-send";
import { addTo, exchangeRefs, type Exchange, type Round, type SyncedCode } from "./exchange";
import { arrivalFailures, secretFailures, skipped, type Skipped } from "./items";
import { placesOf } from "./open-remote";
import {
  identityOf,
  knownRemote,
  markedBy,
  notConfirmed,
  parseRef,
  pushNotice,
  readMarkers,
  rememberRemote,
  type SyncedRef,
} from "./refs";
import { allowedOf, parseTurns, senderOf, storeTurns, TURNS, turnsToReceive } from "./turns";
import { rememberTravelled, type Travelled } from "./versions";

/** Of all lists together. One blob under very many names could otherwise fill the memory. */
const MAX_LISTS_BYTES = 256 * 1024 * 1024;

/** Returns this machine's snapshots that the remote has afterwards. */
export async function exchangeCode(exchange: Exchange): Promise<Snapshot[]> {
  const { world, store, dryRun, teammate, failures } = exchange;
  const places = placesOf(exchange, exchange.identity, "code");
  const sends = exchange.code === true && !failures.some(({ code }) => code === "not_confirmed");
  const markers = [...exchange.markers, ...(teammate ? [] : readMarkers(store))];
  const isMarked = markedBy(markers);
  // First of all, so that no turn which was forgotten elsewhere is sent again.
  if (markers.length > 0) dropTurns(exchange, ({ id }) => isMarked(id));
  if (!sends && !places.some(({ ref }) => exchange.refs.has(ref))) return [];
  const forgotten = forgottenIds(store);
  if (sends && exchange.chat) approveChat(exchange, places[0]);
  if (sends) await seeLatestWork(exchange);

  const result: SyncedCode = { sent: [], received: [], forgotten_sent: [], held_back: [], leaving: [], withheld: [] };
  const offered = new Set<string | undefined>();
  const damaged: Skipped[] = [];
  let carried: Snapshot[] = [];
  let travelled: Travelled[] = [];
  await exchangeRefs(exchange, "code", result, async (round) => {
    const { place, tip, repository } = round;
    if (!tip && !sends) return undefined;
    const tree = readCodeTree(round);
    const hasWords = [...tree.values()].some(({ sent }) => sent?.turns.some(({ words }) => words));
    // Turns may repeat their thread's notes, and each other, so a folder goes whole.
    const withdrawn = [...tree].flatMap(([id, { sent }]) => {
      const steps = [id, ...(sent?.notes ?? []), ...(sent?.turns ?? []).map((turn) => turn.id)];
      return steps.some((step) => forgotten.has(step) || isMarked(step)) ? id : [];
    });
    for (const id of withdrawn) tree.delete(id);
    // The cache is kept only while it holds nothing but the tip, and no words, which would not expire there.
    if (hasWords || withdrawn.length > 0 || (repository.known ?? tip?.id) !== tip?.id) repository.home = undefined;
    const work = readWorkAsStored(exchange);
    for (const [id, folder] of tree) {
      offered.add(folder.sent?.thread);
      const outcome = receiveFolder(exchange, work, round.git, id, folder);
      if (outcome === "new") addTo(result.received, [id]);
      if (outcome === "damaged") addTo(damaged, [skipped(`the code of ${id}`, "it is damaged, or over the limits")]);
    }
    if (exchange.onlyReceives) return undefined;

    const changes = withdrawn.map((id): TreeEdit => [id, undefined]);
    const view = readWholeView(readWorkAsStored(exchange));
    travelled = [];
    const sending = { exchange, view, tree, changes, result, travelled };
    Object.assign(result, { held_back: [], leaving: [], withheld: [] });
    takeAway(sending, sends);
    if (sends && round.isInUse) carried = await addThreads(sending);
    if (changes.length > 0) repository.home = undefined;
    // A server that takes only branches seldom lets one be rewritten, so that is tried only with reason.
    const hasForgotten = forgotten.size + markers.length > 0;
    const isToRewrite = hasForgotten || hasWords || !parseRef(place.ref)?.isBranch;
    return {
      changes,
      sent: result.leaving.map(({ id }) => id),
      withdrawn,
      dropsHistory: changes.length > 0 ? isToRewrite : hasForgotten && tip?.hasParent === true,
      gives: result.leaving.length > 0 ? "the code was" : undefined,
      untracked: result.leaving.flatMap(({ untracked }) => untracked),
    };
  });
  if (!dryRun && result.sent.length > 0) rememberTravelled(store, travelled);
  // A thread with no note ends by itself, and nothing tells of that but its going from the ref.
  if (damaged.length === 0) dropTurns(exchange, (_, thread) => isOnlyReceived(thread) && !offered.has(thread.id));

  if (exchange.code || result.received.length + result.forgotten_sent.length > 0) exchange.result.code = result;
  const notSent = result.withheld.map(
    ({ id, path, why }) => `${path ?? `thread ${suffixOfId(id)}`} is not sent: ${why}`,
  );
  for (const line of new Set(notSent)) world.warn(line);
  const arrived = `code has arrived; \`majordomus continue --checkout${teammate ? " ID" : ""}\` puts it in the worktree`;
  if (result.received.length > 0 && !dryRun) exchange.remarks.push(arrived);
  failures.push(...secretFailures(result.held_back, "thread"), ...arrivalFailures([], damaged));
  return result.sent.length === result.leaving.length ? carried : [];
}

/** Agreeing to send code is no agreement to send what was said. */
function approveChat(exchange: Exchange, place: SyncedRef): void {
  const { prompts, replies } = keepsOf(exchange);
  const { store, world, dryRun, confirm } = exchange;
  const unsent = replies ? "your words" : "conversations";
  if (!prompts) world.warn(`${unsent} are not sent, as the policy or git's \`majordomus\` settings ask`);
  if (!replies || knownRemote(store, place)?.chat) return;
  const notice = pushNotice(place, "first_chat");
  if (dryRun) exchange.remarks.push(notice);
  else if (confirm?.(notice)) rememberRemote(store, place, { chat: true });
  else throw notConfirmed("first_chat", "no code and no conversation was sent");
}

function readCodeTree({ git, entries }: Round): CodeTree {
  const lists = entries.flatMap(({ path, id }) => ([MANIFEST, TURNS].includes(posix.basename(path)) ? id : []));
  const blobs = readObjects(git, lists, MAX_LISTS_BYTES);
  if (!blobs.isWhole) throw refTooLarge();
  const tree: CodeTree = new Map();
  for (const { path, id } of entries) {
    const [, step, part = ""] = /^(\w[\w.-]*)\/([\w.]+)$/.exec(path) ?? [];
    if (step === undefined) continue;
    const folder: Folder = tree.get(step) ?? { parts: new Map() };
    tree.set(step, folder);
    folder.parts.set(part, id);
    const bytes = blobs.get(id);
    if (bytes && part === MANIFEST) folder.manifest = parseManifest(bytes);
    if (bytes && part === TURNS) folder.sent = parseTurns(bytes);
  }
  return tree;
}

/** Stores a folder's snapshot and turns. The records have arrived before it, and say whose a note's snapshot is. */
function receiveFolder(
  exchange: Exchange,
  work: Work,
  git: Git,
  id: string,
  { parts, manifest, sent }: Folder,
): "new" | "known" | "damaged" {
  const { store, checkout, teammate, dryRun } = exchange;
  if (parts.has(TURNS) && !sent) return "damaged";
  const turns = sent ? turnsToReceive(work, sent, id, teammate) : [];
  const note = work.records.find((step) => step.id === id && step.kind === "note");
  // Nobody may put their code under another's note.
  const author = note?.entry.teammate && identityOf(note.entry.teammate).who;
  const isNote = note ? author === teammate?.who : exchange.result.received.includes(id);
  const step = note ?? work.threads.flatMap((thread) => thread.turns).find((turn) => turn.id === id);
  const held = readSnapshot(store, step?.snapshot);
  const isOurs = held && (!held.isReceived || (manifest && isSameCode(held, manifest, parts)));
  const isWanted = parts.has(MANIFEST) && !isOurs && (isNote || turns.some((turn) => turn.id === id));

  let snapshot: string | undefined;
  if (isWanted) {
    const blobs = readObjects(git, [...parts.values()], 3 * MAX_TOTAL_BYTES);
    const parcel = manifest && assemble({ ...manifest, received: true }, (name) => blobs.get(parts.get(name) ?? ""));
    if (!blobs.isWhole || !parcel || !isWhole(parcel)) return "damaged";
    if (!dryRun) snapshot = putSnapshot(store, storeParcel(store, checkout.git, parcel));
  }
  if (snapshot !== undefined && isNote && snapshot !== step?.snapshot) {
    const earlier = readRecordMarks(store).get(id);
    markRecord(store, { record: id, order: manifest?.taken_at ?? 0, snapshot });
    if (earlier) unmarkRecord(store, earlier);
  }
  const allowed = turns.map((turn) => allowedOf(turn, keepsOf(exchange), exchange.world.now()));
  const hasNewTurns = sent && storeTurns(exchange, sent.thread, allowed, new Map([[id, snapshot]]));
  return hasNewTurns || (isWanted && (dryRun || snapshot !== step?.snapshot)) ? "new" : "known";
}

/** The vault's objects are git blobs, so the ids of a folder's parts tell this without reading them. */
function isSameCode(held: Snapshot, { head, files }: Manifest, parts: Folder["parts"]): boolean {
  const ours = held.files.filter(isKept).map(({ path, object, mode }) => [path, object, object && mode]);
  const theirs = files.map(({ path, mode }, at) => [path, parts.get(String(at)), parts.get(String(at)) && mode]);
  return held.head === head && isDeepStrictEqual(ours, theirs);
}

/** Whether the user has done nothing on the thread here. */
function isOnlyReceived({ teammate, joins, steps }: Thread): boolean {
  const hasOwnStep = joins.length > 0 || steps.some(({ kind, worktree }) => kind !== "turn" || worktree);
  return teammate !== undefined || !hasOwnStep;
}

/** What one identity has withdrawn reaches no further than its own turns. */
function dropTurns(exchange: Exchange, isWithdrawn: (turn: Turn, thread: Thread) => boolean): void {
  if (exchange.dryRun) return;
  const work = readWorkAsStored(exchange);
  const withdrawn = work.threads.flatMap((thread) => {
    const turns = thread.turns.filter((turn) => senderOf(turn) === exchange.teammate?.who && isWithdrawn(turn, thread));
    return turns.length === 0 ? [] : { ...thread, steps: turns, turns };
  });
  if (withdrawn.length > 0) forgetSteps(work, withdrawn, new Set());
}
