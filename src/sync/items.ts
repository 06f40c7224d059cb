// What may travel as a record. Both ends check it: the sender to say so early, the receiver because it trusts nobody.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../base/failure";
import type { Origin } from "../base/results";
import { byteLength, counted, firstLines, shorten } from "../base/text";
import { DELETED, isInsidePath, isObjectId, UNHASHED } from "../base/tree-state";
import { isBranchName } from "../git/checkout";
import type { LikelySecret } from "../secrets/likely";
import { openRecord, type Catalog } from "../store/catalog";
import { idOfName, MAX_RECORD_BYTES, parseRecord, suffixOfId } from "../store/record";
import { folderHolds, putInVault, teammateFolder, vaultFolder, type RecordFolder } from "../store/vault";
import { holdsBytes, removeFile } from "../system/files";
import { derivedSuffix, markedBy, readMarkers } from "./refs";

export interface Item {
  /** The record's file name. */
  name: string;
  bytes: Buffer;
}

/** An item that was left out. */
export interface Skipped {
  name: string;
  why: string;
}

/** Leaves room under 255 for the prefix of a copy that `doctor` sets aside. */
const MAX_NAME_BYTES = 240;
// Hidden files, separators, what is not text, and names that git or Windows takes for something else.
const UNSAFE_NAME =
  /^$|^\.|[. ]$|[/\\:\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\ufffd]|^(?:git~1|con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/iu;

export const TOO_LARGE_FLAW = `larger than the limit of ${MAX_RECORD_BYTES / 2 ** 20} MiB`;

export function isSafeName(name: string): boolean {
  return !UNSAFE_NAME.test(name) && (name.length * 3 <= MAX_NAME_BYTES || byteLength(name) <= MAX_NAME_BYTES);
}

/** Why the item is not fit to store; undefined when it is. Never quotes the item, which may hold a secret. */
export function flawOf({ name, bytes }: Item): string | undefined {
  if (!isSafeName(name)) return "not a safe file name";
  if (bytes.length > MAX_RECORD_BYTES) return TOO_LARGE_FLAW;
  const parsed = parseRecord(bytes);
  if (parsed.kind !== "record") return parsed.why;
  if (bytes.includes(0)) return "it holds a NUL byte";
  const { branch, changed_files: files, changed_blobs: blobs = [] } = parsed.header;
  if (!isBranchName(branch)) return "its branch is not a branch name";
  if (!files.every(isInsidePath)) return "changed_files has a path outside the worktree";
  const isBlob = (blob: string): boolean => blob === DELETED || blob === UNHASHED || isObjectId(blob);
  return blobs.every(isBlob) ? undefined : "changed_blobs has an entry that is not a blob id";
}

export function skipped(name: string, why: string): Skipped {
  return { name: shorten(name, 300), why };
}

/** A record that may not leave. */
export interface HeldBack {
  id: string;
  /** Where the lines are counted. */
  path: string;
  /** The first few. */
  secrets: LikelySecret[];
}

const MAX_NAMED = 10;

/** Checks what is about to leave under one id. Each text comes with the name that a hit gives it. */
export async function findSecrets(id: string, texts: readonly [string, Buffer | string][]): Promise<HeldBack[]> {
  const { findOutgoingSecrets } = await import("../secrets/outgoing");
  const heldBack: HeldBack[] = [];
  for (const [path, bytes] of texts) {
    // Without its zero bytes, UTF-16 reads as text.
    const secrets = await findOutgoingSecrets(bytes.toString().replaceAll("\0", ""));
    if (secrets.length > 0) heldBack.push({ id, path, secrets: secrets.slice(0, MAX_NAMED) });
  }
  return heldBack;
}

/** None when nothing was held back. */
export function secretFailures(
  heldBack: readonly HeldBack[],
  what: "record" | "thread",
  outcome = "only those are held back",
): Failure[] {
  if (heldBack.length === 0) return [];
  const count = counted(new Set(heldBack.map(({ id }) => id)).size, what);
  const lines = ({ secrets }: HeldBack): string => secrets.map(({ line, kind }) => `line ${line} (${kind})`).join(", ");
  const causes = firstLines(heldBack.map((each) => `held back ${each.path}: ${lines(each)}`));
  const remedy =
    what === "record"
      ? "remove a record with `majordomus forget ID`"
      : "take it out or have git ignore the file, and write a new note";
  const hint = `${remedy}, or let it go as it is with --allow-secrets`;
  return [new Failure("secret_found", `a likely secret is in ${count}; ${outcome}`, { causes, hint })];
}

/** The gravest first; none when everything arrived. */
export function arrivalFailures(conflicts: readonly string[], skipped: readonly Skipped[]): Failure[] {
  const conflict = new Failure("record_conflict", `refused ${counted(conflicts.length, "record")}; ours is kept`, {
    causes: firstLines(conflicts.map((id) => `${id} is here already with other bytes`)),
    hint: "one of the two copies was changed: run `majordomus doctor` on both sides",
  });
  const bad = new Failure("bad_export", `skipped ${counted(skipped.length, "bad item")}`, {
    causes: firstLines(skipped.map(({ name, why }) => `skipped ${name}: ${why}`)),
    hint: "the others have arrived; run `majordomus doctor` where these came from",
  });
  return [conflict, bad].filter(({ causes }) => causes.length > 0);
}

// The one door through which imported and synced records enter the vault.

export type Source = { origin: "synced" | "imported" } | { origin: "teammate"; teammate: string };

/** The ids of the items by what became of them. In `conflicts` the name is taken by other bytes. */
type Arrivals = Record<"stored" | "alreadyHere" | "forgotten" | "conflicts", string[]> & { skipped: Skipped[] };

/** A record that comes again by a way that says more for it is stored again: a teammate's may turn out to be one's own. */
const TRUST: Record<Origin, number> = { written: 4, synced: 3, imported: 2, copied: 1, teammate: 0 };

/** The folders on which a record has nothing to gain by coming from this source. */
export function settledFolders({ folders }: Catalog, source: Source): RecordFolder[] {
  return folders.filter(({ origin }) => origin !== undefined && TRUST[origin] >= TRUST[source.origin]);
}

/** Checks each item and stores those that are new. Reads `items` one at a time. */
export function takeIn(catalog: Catalog, source: Source, items: Iterable<Item>, dryRun = false): Arrivals {
  const { store } = catalog;
  const arrivals: Arrivals = { stored: [], alreadyHere: [], forgotten: [], conflicts: [], skipped: [] };
  const isMarked = markedBy(readMarkers(store));
  // A record that had lost its name was imported under one from its content. The original takes that copy's place.
  const imported =
    source.origin === "teammate" ? undefined : catalog.folders.find(({ origin }) => origin === "imported");
  const bySuffix = new Map(imported?.names.map((name) => [suffixOfId(idOfName(name)), join(imported.path, name)]));
  const offered = new Map<string, string | undefined>();
  function* newItems(): Generator<Item, void> {
    for (const item of items) {
      const { name, bytes } = item;
      const flaw = flawOf(item);
      if (flaw !== undefined) {
        arrivals.skipped.push(skipped(name, flaw));
        continue;
      }
      const verdict = isMarked(idOfName(name)) ? "forgotten" : judge(catalog, source, item);
      if (verdict !== "stored") {
        arrivals[verdict].push(idOfName(name));
        continue;
      }
      const copy = bySuffix.size > 0 ? bySuffix.get(derivedSuffix(bytes)) : undefined;
      offered.set(name, copy && basename(copy) !== name && holdsBytes(copy, bytes) ? copy : undefined);
      if (!dryRun) yield item;
    }
  }
  const folder =
    source.origin === "teammate" ? teammateFolder(store, source.teammate) : vaultFolder(store, source.origin);
  const linked = new Set(putInVault(store, folder, newItems()));
  for (const [name, copy] of offered) {
    if (copy && linked.has(name)) removeFile(copy);
    // What was not linked, another process has stored or forgotten in the meantime.
    arrivals[dryRun || linked.has(name) ? "stored" : "alreadyHere"].push(idOfName(name));
  }
  return arrivals;
}

function judge(catalog: Catalog, source: Source, { name, bytes }: Item): Exclude<keyof Arrivals, "skipped"> {
  if (catalog.forgotten.has(idOfName(name))) return "forgotten";
  // A teammate must not be able to keep one's own record out by taking its name.
  const folders = catalog.folders.filter(
    (folder) => folderHolds(folder, name) && !(source.origin === "synced" && folder.origin === "teammate"),
  );
  const [first] = folders;
  if (!first) return "stored";
  if (!holdsBytes(join(first.path, name), bytes)) return existsSync(join(first.path, name)) ? "conflicts" : "stored";
  const origin = first.origin ?? openRecord({ ...catalog, folders }, name)?.record.origin ?? "copied";
  return TRUST[origin] >= TRUST[source.origin] ? "alreadyHere" : "stored";
}
