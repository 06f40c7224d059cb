// The tree of a synced ref: `version`, `records/<fan>/<name>`, and the empty `forgotten/<marker>` and `roots/<commit>`.
import { writeFileSync } from "node:fs";
import { basename, relative } from "node:path";
import { Failure } from "../base/failure";
import { isObjectId } from "../base/tree-state";
import { importStream } from "../git/bare";
import { knownCommits } from "../git/commits";
import type { Git } from "../git/run";
import { isBlob } from "../git/scratch";
import { rootCommits } from "../git/snapshot-commits";
import { trackedUnder } from "../git/status";
import { LOCAL_TIP } from "../git/transport";
import type { TreeEntry } from "../git/trees";
import { openRecord, type Catalog } from "../store/catalog";
import { ledgerMentions } from "../store/ledger";
import { idOfName, isRecordName } from "../store/record";
import { shownPath } from "../store/workspace";
import { findSecrets, flawOf, isSafeName, skipped, UNSAFE_NAME_FLAW, type HeldBack, type Skipped } from "./items";
import { CLEAN_MESSAGE, committerOf, readCommit, type OpenRemote } from "./open-remote";
import { withScratchFile, type PrivateRepository } from "./private-repository";
import { isMarker, markedBy, markerOf, readMarkers, type SyncedRef } from "./refs";

export const VERSION_PATH = "version";
export const VERSION_TEXT = "majordomus-sync 1\n";
export const PLAIN_FILE = "100644";
const USUAL_PATH = /^records\/(..)\/.*\1.{17}$/;

export interface RefContents {
  /** By file name. */
  records: Map<string, TreeEntry>;
  markers: Set<string>;
  /** Root commits of the project whose records these are. */
  roots: string[];
  /** Entries that are none of these. They stay in the tree. */
  skipped: Skipped[];
}

/** Fanned out by the random suffix, so that a new record rewrites one small tree. */
export function recordPath(name: string): string {
  return `records/${isRecordName(name) ? name.slice(-19, -17) : "other"}/${name}`;
}

export function markerPath(marker: string): string {
  return `forgotten/${marker}`;
}

export function rootPath(commit: string): string {
  return `roots/${commit}`;
}

export function emptyContents(): RefContents {
  return { records: new Map(), markers: new Set(), roots: [], skipped: [] };
}

export function readLayout(ref: string, entries: readonly TreeEntry[]): RefContents {
  checkVersion(ref, entries);
  const contents = emptyContents();
  for (const entry of entries) {
    const { path, mode } = entry;
    if (path === VERSION_PATH) continue;
    const usual = mode === PLAIN_FILE ? usualName(path) : undefined;
    const name = usual ?? path.slice(path.lastIndexOf("/") + 1);
    if (usual !== undefined) contents.records.set(name, entry);
    else if (mode !== PLAIN_FILE) contents.skipped.push(skipped(path, "not a plain file"));
    else if (!isSafeName(name)) contents.skipped.push(skipped(path, UNSAFE_NAME_FLAW));
    else if (path === recordPath(name)) contents.records.set(name, entry);
    else if (path === markerPath(name) && isMarker(name)) contents.markers.add(name);
    else if (path === rootPath(name) && isObjectId(name)) contents.roots.push(name);
    else contents.skipped.push(skipped(path, "not where a record belongs"));
  }
  return contents;
}

/** Nearly every entry passes this one test, which costs far less than the general ones. */
function usualName(path: string): string | undefined {
  const name = path.slice("records/xx/".length);
  return name.length < 128 && USUAL_PATH.test(path) && isRecordName(name) ? name : undefined;
}

/** The names of the ref's records that have one of these ids. */
export function namesWithIds({ records }: RefContents, ids: ReadonlySet<string>): string[] {
  return [...ids].flatMap((id) => [id, `${id}.md`].filter((name) => records.has(name) && idOfName(name) === id));
}

/** Compares ids, which saves reading the file. */
function checkVersion(ref: string, entries: readonly TreeEntry[]): void {
  const id = entries.findLast(({ path }) => path === VERSION_PATH)?.id;
  if (id === undefined) {
    throw new Failure("bad_export", `${ref} on the remote was not written by Majordomus; it is left as it is`, {
      hint: `look at it, and if it is of no use delete it: git push REMOTE --delete ${ref}`,
    });
  }
  if (isBlob(Buffer.from(VERSION_TEXT), id)) return;
  throw new Failure("bad_export", `${ref} on the remote needs a newer Majordomus; it is left as it is`, {
    hint: "upgrade Majordomus on this machine",
  });
}

// The commit that gives the remote what it lacks of the user's records.

export interface Outgoing {
  /** Undefined when the remote lacks nothing, and in a dry run. */
  commit: string | undefined;
  records: string[];
  /** The commits that those records were written at. */
  heads: Set<string>;
  markers: string[];
  /** The forgotten records that leave the tree. */
  withdrawn: string[];
  heldBack: HeldBack[];
}

/** One look at both sides. A sync that loses a race takes another. */
export interface Round {
  open: OpenRemote;
  place: SyncedRef;
  /** Runs in `repository`. */
  git: Git;
  repository: PrivateRepository;
  /** The remote's side, at `repository.tip`. */
  contents: RefContents;
  /** Our side, with every worktree's store. */
  catalog: Catalog;
}

export interface Sending {
  allowSecrets: boolean;
  /** Forgotten records are taken out, and no others are added. */
  onlyTakesAway: boolean;
  /** The ref is to be made even if it would be empty. */
  isNeeded: boolean;
  /** It runs git in the project, so it is called only when there is something to send. */
  newRoots: () => string[];
}

type Write = (chunk: string | Buffer) => void;

const MAX_ROOTS = 100;

export function isEmpty({ records, markers, withdrawn }: Outgoing): boolean {
  return records.length + markers.length + withdrawn.length === 0;
}

/** Commits, in the private repository, what the remote lacks. The only parent is the tip just seen there, or none. */
export function prepareCommit(
  round: Round,
  { allowSecrets, onlyTakesAway, isNeeded, newRoots }: Sending,
): Promise<Outgoing> {
  const { open, git, repository, contents, catalog } = round;
  const { tip } = repository;
  const names = namesWithIds(contents, catalog.forgotten);
  const withdrawn = names.map(idOfName);
  const markers = onlyTakesAway && names.length === 0 ? [] : missingMarkers(round, withdrawn);
  const outgoing: Outgoing = { commit: undefined, records: [], heads: new Set(), markers, withdrawn, heldBack: [] };
  // A record leaves the tree only with a marker.
  const wasClean = tip === undefined || contents.markers.size === 0 || readCommit(git, tip).isClean;
  const message = wasClean && names.length === 0 ? CLEAN_MESSAGE : "sync\n";

  return withScratchFile(repository, async (writing, reading) => {
    const write: Write = (chunk) => (open.dryRun ? undefined : writeFileSync(writing, chunk));
    write(`commit ${LOCAL_TIP}\nmark :1\ncommitter ${committerOf(open)}\ndata ${message.length}\n${message}`);
    if (tip === undefined) writeEntry(write, VERSION_PATH, Buffer.from(VERSION_TEXT));
    else write(`from ${tip}\n`);
    for (const name of names) write(`D ${quotedPath(recordPath(name))}\n`);
    for (const marker of markers) writeEntry(write, markerPath(marker), Buffer.alloc(0));
    if (!onlyTakesAway) await writeRecords(round, write, allowSecrets, outgoing);
    if (open.dryRun || (isEmpty(outgoing) && !isNeeded)) return outgoing;

    for (const root of newRoots()) writeEntry(write, rootPath(root), Buffer.alloc(0));
    write("\nget-mark :1\ndone\n");
    return { ...outgoing, commit: importStream(git, reading) };
  });
}

/** A record that was forgotten as a teammate's has no marker, until it turns up in one's own ref. */
function missingMarkers({ catalog, contents }: Round, withdrawn: readonly string[]): string[] {
  const known = [...readMarkers(catalog.store)];
  const isMarked = markedBy([...known, ...contents.markers]);
  const unmarked = withdrawn.filter((id) => !isMarked(id)).map((id) => markerOf(id));
  return [...known.filter((marker) => !contents.markers.has(marker)), ...unmarked];
}

/** The bytes that were checked are the bytes that are sent: each record is read once. */
async function writeRecords(round: Round, write: Write, allowSecrets: boolean, added: Outgoing): Promise<void> {
  const { open, catalog, contents } = round;
  const { store, progress } = open;
  const folders = catalog.folders.filter(({ origin = "written" }) => origin === "written" || origin === "synced");
  const names = [
    ...new Set(folders.flatMap(({ names }) => names.filter((name) => !contents.records.has(name)))),
  ].sort();
  const isFromGit = names.length > 0 ? cameWithGit(open) : () => false;
  for (const [index, name] of names.entries()) {
    progress("checking records", (100 * index) / names.length);
    const opened = openRecord(catalog, name);
    if (!opened || (opened.record.origin !== "written" && opened.record.origin !== "synced")) continue;
    const { record, content } = opened;
    const item = { name, bytes: content.bytes };
    const path = shownPath(store, record.file);
    const mayBeAnothers = record.origin === "written" && isFromGit(name);
    const flaw = mayBeAnothers ? "git tracks it, and no ledger here says that it is yours" : flawOf(item);
    const [heldBack] = flaw !== undefined || allowSecrets ? [] : await findSecrets(record.id, [[path, item.bytes]]);
    if (flaw !== undefined) store.warn(`${path} is not sent: ${flaw}`);
    else if (heldBack) added.heldBack.push(heldBack);
    else {
      writeEntry(write, recordPath(name), item.bytes);
      added.records.push(record.id);
      added.heads.add(record.header.head);
    }
  }
}

function writeEntry(write: Write, path: string, bytes: Buffer): void {
  write(Buffer.concat([Buffer.from(`M ${PLAIN_FILE} inline ${quotedPath(path)}\ndata ${bytes.length}\n`), bytes]));
}

/** A safe name holds no backslash and no control character. */
function quotedPath(path: string): string {
  return `"${path.replaceAll('"', '\\"')}"`;
}

/**
 * A test for records that git has put in a worktree's store. Where two clones have one path, as containers do, the
 * header of a teammate's passes for one's own. Only a ledger that git did not bring too can vouch for it.
 */
function cameWithGit({ checkout: { git }, worktrees }: OpenRemote): (name: string) => boolean {
  const tracked = new Set<string>();
  const ledgers = worktrees.flatMap((store) => {
    const paths = [store.handovers, store.closings, store.ledger].map((path) => relative(store.root, path));
    const names = trackedUnder({ ...git, cwd: store.root }, paths).map((path) => basename(path));
    for (const name of names) tracked.add(name);
    return names.includes(basename(store.ledger)) ? [] : [ledgerMentions(store)];
  });
  return (name) => tracked.has(name) && !ledgers.some((mentions) => mentions(name));
}

/**
 * A ref is named after a person, so two projects that sync to one remote would meet in it. This refuses one whose root
 * commits are surely another project's, and returns a way to get the roots that a push should add.
 */
export function checkProject({ open: { checkout }, place, contents, catalog }: Round): () => string[] {
  if (knownCommits(checkout.git, contents.roots).size > 0) return () => [];
  const ownRoots = (): string[] => rootCommits(checkout).slice(-MAX_ROOTS);
  // A history that was rewritten has new roots, and the same records.
  const sharesRecord = catalog.folders.some(
    ({ origin, names }) =>
      (origin === "written" || origin === "synced" || origin === "teammate") &&
      names.some((name) => isRecordName(name) && contents.records.has(name)),
  );
  if (contents.roots.length === 0 || sharesRecord || ownRoots().length === 0) return ownRoots;
  throw new Failure("other_repository", `${place.ref} on ${place.remote} holds the records of another project`, {
    causes: ["this repository has none of that project's root commits; nothing was taken or sent"],
    hint: "give each project a remote of its own; if this one's history was rewritten, delete that ref and sync again",
  });
}
