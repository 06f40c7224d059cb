// The remotes that hold this repository's records: `forget` names them, and only a first push has to ask.
import { join } from "node:path";
import { shellQuote } from "../base/text";
import { sha256 } from "../base/world";
import type { Store } from "../store/layout";
import { vaultDrafts } from "../store/vault";
import { ensureFolder, replaceFile } from "../store/write-files";
import { listFolder, readJsonFile } from "../system/files";
import { formatRef, parseRef } from "./ref-names";

export interface SyncedRef {
  remote: string;
  /** Without credentials. */
  url: string;
  ref: string;
}

interface KnownRemote extends SyncedRef {
  /** The user has agreed to push there. */
  approved: boolean;
  /** The ref has been there. */
  seen: boolean;
}

/** Why a push needs a yes. */
export type ReasonToAsk = "first_push" | "ref_gone";

const MAX_BYTES = 64 * 1024;

/** By URL, not by name: a remote that was pointed elsewhere is another audience. */
export function keyOf({ url, ref }: SyncedRef): string {
  return sha256(`${url}\n${ref}`).slice(0, 16);
}

function folderOf(store: Store): string {
  return join(store.vault, "sync", "remotes");
}

function readKnown(store: Store, name: string): KnownRemote | undefined {
  const { remote, url, ref, approved, seen } = readJsonFile(join(folderOf(store), name), MAX_BYTES) ?? {};
  const isWhole = typeof remote === "string" && typeof url === "string" && typeof ref === "string";
  return isWhole ? { remote, url, ref, approved: approved === true, seen: seen === true } : undefined;
}

export function syncedRefs(store: Store): SyncedRef[] {
  return listFolder(folderOf(store))
    .sort()
    .flatMap((name) => readKnown(store, name) ?? [])
    .map(({ remote, url, ref }) => ({ remote, url, ref }));
}

export function isKnownRemote(store: Store, place: SyncedRef): boolean {
  return readKnown(store, `${keyOf(place)}.json`) !== undefined;
}

export function reasonToAsk(store: Store, place: SyncedRef, isRefThere: boolean | "unknown"): ReasonToAsk | undefined {
  const known = readKnown(store, `${keyOf(place)}.json`);
  if (known?.seen && !isRefThere) return "ref_gone";
  if (known?.approved) return undefined;
  // The user made the branch on another machine, and has agreed here to the same readers.
  const name = parseRef(place.ref);
  if (isRefThere !== true || !name?.isBranch) return "first_push";
  return reasonToAsk(store, { ...place, ref: formatRef({ ...name, isBranch: false }) }, "unknown");
}

/** Either fact, once true, stays so. */
export function rememberRemote(store: Store, place: SyncedRef, fact: "approved" | "seen"): void {
  const name = `${keyOf(place)}.json`;
  const known = readKnown(store, name);
  if (known?.remote === place.remote && known[fact]) return;
  for (const folder of [folderOf(store), vaultDrafts(store)]) ensureFolder(store, folder);
  const text = `${JSON.stringify({ approved: false, seen: false, ...known, ...place, [fact]: true })}\n`;
  replaceFile(store, join(folderOf(store), name), text, { draftFolder: vaultDrafts(store) });
}

/** What the user must know when a record is forgotten that may have been pushed, or its code. */
export function historyNotice({ remote, ref }: SyncedRef): string[] {
  const [word, name] = [shellQuote(remote), parseRef(ref)];
  const [what, flags] = name?.kind === "code" ? ["code", "--code --yes"] : ["text", "--yes"];
  if (name?.kind === "code" && !name.isBranch) {
    return [`${remote} keeps forgotten code, out of any ref, until git there collects its garbage`];
  }
  return [
    `the history of ${ref} on ${remote} still holds the ${what} of every forgotten record that was synced there`,
    `to remove it, delete the ref and sync from here before any other machine does: ` +
      `git push ${word} --delete ${ref} && majordomus sync ${word} ${flags}`,
    ...(name?.isBranch ? [`every clone that has fetched that branch holds the ${what} too`] : []),
  ];
}
