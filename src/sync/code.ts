// The exchange of one identity's code. It follows that of its records, which say whose each snapshot is.
import { parcelOf, storeParcel, type Manifest, type Parcel } from "../code/parcel";
import { putSnapshot, readSnapshot } from "../code/stored";
import type { Git } from "../git/run";
import { openRecord, readCatalog, type Catalog } from "../store/catalog";
import { markRecord, readRecordMarks, unmarkRecord } from "../store/objects";
import type { StepSnapshot } from "../work/notes";
import { prepareCode } from "./code-outgoing";
import { commitCodeTree, readCodeTree, readRemoteManifest, readRemoteSnapshot, type CodeTree } from "./code-ref";
import type { Exchange, Exchanged } from "./exchange";
import type { HeldBack, Skipped } from "./item";
import { markedBy, readMarkers } from "./markers";
import { committerOf, exchangeRef, placesOf, type OpenRemote, type RefStep } from "./open-remote";
import { identityOf, parseRef, type ReasonToAsk, type SyncedRef } from "./refs";

/** A thread's code, as `sync --code` sees it. */
export interface ThreadCode {
  /** Its records, newest first. */
  records: string[];
  hasEnded: boolean;
  /** What to send, and for which record. */
  newest?: StepSnapshot & { record: string };
}

/** `threads` is empty unless the user asked for `--code`. */
type CodeExchange = Exchange & { records: Exchanged; threads: readonly ThreadCode[] };

/** Each list names the records whose snapshots are meant. */
export interface SyncedCode {
  sent: string[];
  received: string[];
  forgotten_sent: string[];
  held_back: HeldBack[];
}

export interface CodeExchanged extends SyncedCode {
  place: SyncedRef;
  /** Of this machine's snapshots, what the remote has afterwards. */
  carried: Pick<Manifest, "head" | "files">[];
  skipped: Skipped[];
  whyAsk?: ReasonToAsk;
}

export async function exchangeCode(open: OpenRemote, exchange: CodeExchange): Promise<CodeExchanged> {
  const [place, other] = placesOf(open, exchange.identity, "code");
  const result = { place, sent: [], received: [], forgotten_sent: [], held_back: [], carried: [], skipped: [] };
  // The other spelling is from before or after `--as-branch`: it is read and cleared, but gets nothing new.
  if (open.refs.has(other.ref)) await exchangeAt(open, other, { ...exchange, threads: [] }, result);
  if (open.refs.has(place.ref) || exchange.threads.some(({ newest }) => newest))
    await exchangeAt(open, place, exchange, result);
  return result;
}

async function exchangeAt(
  open: OpenRemote,
  place: SyncedRef,
  exchange: CodeExchange,
  result: CodeExchanged,
): Promise<void> {
  const catalog = readCatalog(open.store);
  const isMarked = markedBy(readMarkers(open.store));
  const forgottenBefore = result.forgotten_sent;
  const step: RefStep = async (git, repository) => {
    const tree = readCodeTree(git, place.ref, repository.tip);
    const size = tree.size;
    const forgotten = [...tree.keys()].filter((id) => catalog.forgotten.has(id) || isMarked(id));
    if (forgotten.length + exchange.records.removed.length > 0) repository.isDamaged = true;
    for (const id of forgotten) tree.delete(id);
    receive(open, git, tree, catalog, exchange, result);
    if (exchange.isTeammate) return undefined;

    const added = await choose(open, git, tree, exchange, result);
    Object.assign(result, { sent: [...added.keys()], forgotten_sent: [...forgottenBefore, ...forgotten] });
    if (open.dryRun || (added.size === 0 && tree.size === size)) return undefined;
    // A server that takes only branches seldom lets one be rewritten.
    const parent = parseRef(place.ref)?.isBranch ? repository.tip : undefined;
    return commitCodeTree(git, repository, { committer: committerOf(open), parent }, tree, added);
  };
  result.whyAsk = await exchangeRef(open, place, step, () => result.sent.length === 0);
  if (result.whyAsk) Object.assign(result, { sent: [], forgotten_sent: forgottenBefore, carried: [] });
}

function receive(
  { store, checkout, dryRun }: OpenRemote,
  git: Git,
  tree: CodeTree,
  catalog: Catalog,
  { identity, isTeammate, records }: CodeExchange,
  result: CodeExchanged,
): void {
  const marks = readRecordMarks(store);
  for (const [id, parts] of tree) {
    // Nobody may put their code under another's note.
    const record = openRecord(catalog, `${id}.md`)?.record;
    const from = record?.teammate === undefined ? undefined : identityOf(record.teammate).who;
    const isTheirs = record ? from === (isTeammate ? identity.who : undefined) : records.stored.includes(id);
    const ours = marks.get(id);
    if (!isTheirs || (ours && !readSnapshot(store, ours.snapshot)?.isReceived) || result.received.includes(id))
      continue;

    const manifest = readRemoteManifest(git, parts);
    const takenAt = Math.floor(Math.max(0, Number(manifest?.taken_at) || 0));
    if (ours && takenAt <= ours.order) continue;
    const content = manifest && readRemoteSnapshot(git, parts, { ...manifest, taken_at: takenAt });
    if (!content) {
      result.skipped.push({ name: `the code of ${id}`, why: "it is damaged, or over the limits" });
      continue;
    }
    result.received.push(id);
    if (dryRun) continue;
    markRecord(store, {
      record: id,
      order: takenAt,
      snapshot: putSnapshot(store, storeParcel(store, checkout.git, content)),
    });
    if (ours) unmarkRecord(store, ours);
  }
}

/** What to add to the tree. What that replaces, and the code of ended threads, is taken out of it. */
async function choose(
  open: OpenRemote,
  git: Git,
  tree: CodeTree,
  { threads, allowSecrets }: CodeExchange,
  result: CodeExchanged,
): Promise<Map<string, Parcel>> {
  const added = new Map<string, Parcel>();
  Object.assign(result, { carried: [], held_back: [] });
  for (const [index, { records, hasEnded, newest }] of threads.entries()) {
    open.progress("checking code", (100 * index) / threads.length);
    if (hasEnded) for (const id of records) tree.delete(id);
    if (!newest) continue;
    const { record, snapshot, step } = newest;
    // Another machine has sent the code of a later note.
    if (records.slice(0, records.indexOf(record)).some((id) => tree.has(id))) continue;
    let there = readRemoteManifest(git, tree.get(record));
    if (!snapshot.isReceived && there?.taken_at !== Math.floor(step.order)) {
      const outgoing = await prepareCode(open, record, newest, allowSecrets);
      if ("why" in outgoing) open.world.warn(`the code of ${record} is not sent: ${outgoing.why}`);
      if ("heldBack" in outgoing) result.held_back.push(...outgoing.heldBack);
      if (!("content" in outgoing)) continue;
      added.set(record, outgoing.content);
      there = outgoing.content.manifest;
      for (const id of records) tree.delete(id);
    }
    const paths = new Set(there?.files.map(({ path }) => path));
    const files =
      parcelOf(open.store, snapshot, step.branch)?.manifest.files.filter(({ path }) => paths.has(path)) ?? [];
    if (there) result.carried.push({ head: there.head, files });
  }
  return added;
}
