// The markers that travel. One is the key of a forgotten id, then that of the id which the record gets when it loses
// its name. Keys are hashes, because an id names its branch, and its record may never have left.
import { join } from "node:path";
import { sha256 } from "../base/world";
import { isRecordName, nextStamp, recordId, stampOfName, type ParsedRecord } from "../store/record";
import { markForgotten, replaceInGitDirectory, writeMarkers } from "../store/vault";
import type { Store } from "../store/workspace";
import { listFolder, readJsonFile } from "../system/files";
import type { Work } from "../work/read";
import type { Thread } from "../work/thread";
import { lastEvent } from "../work/turns";

export function isMarker(name: string): boolean {
  return /^[0-9a-f]{16}(?:-[0-9a-f]{16})?$/.test(name);
}

export function markerOf(...ids: string[]): string {
  return [...new Set(ids)].map((id) => sha256(id).slice(0, 16)).join("-");
}

/** A test for whether one of these markers stands for an id. */
export function markedBy(markers: Iterable<string>): (id: string) => boolean {
  const keys = new Set([...markers].flatMap((marker) => marker.split("-")));
  return (id) => keys.size > 0 && keys.has(markerOf(id));
}

function folderOf(store: Store): string {
  return join(store.vault, "sync", "forgotten");
}

export function readMarkers(store: Store): Set<string> {
  return new Set(listFolder(folderOf(store)).filter(isMarker));
}

export function keepMarkers(store: Store, markers: readonly string[]): void {
  writeMarkers(store, folderOf(store), markers);
}

/** The id of a record that has lost its name: the same each time, and on each machine. */
export function derivedId({ header, createdAt }: ParsedRecord, bytes: Buffer): string {
  const { branch, head, previous = "" } = header;
  const stamp = nextStamp(createdAt, isRecordName(`${previous}.md`) ? stampOfName(previous) : undefined);
  return recordId(stamp, branch, head, derivedSuffix(bytes));
}

export function derivedSuffix(bytes: Buffer): string {
  return sha256(bytes).slice(0, 16);
}

/** The turns that have been on a remote, each with its thread. The others need no marker when they are forgotten. */
function readSentTurns(store: Store): Record<string, unknown> {
  return readJsonFile(join(store.vault, "sync", "sent-turns.json"), 64 * 1024 * 1024) ?? {};
}

export function rememberSentTurns(
  store: Store,
  sent: readonly { thread: string; turns: readonly { id: string }[] }[],
): void {
  const pairs = sent.flatMap(({ thread, turns }) => turns.map(({ id }) => [id, thread] as const));
  const text = JSON.stringify({ ...readSentTurns(store), ...Object.fromEntries(pairs) });
  replaceInGitDirectory(store, join(store.vault, "sync", "sent-turns.json"), text);
}

/** Before these threads' turns are forgotten: those that have travelled must not come back, and must go elsewhere too. */
export function markTravelledTurns({ store }: Work, threads: readonly Thread[]): void {
  const turns = threads.flatMap((thread) => thread.turns);
  const ids = new Set([...threads, ...turns].map(({ id }) => id));
  const sent = Object.entries(readSentTurns(store)).flatMap(([id, thread]) =>
    ids.has(id) || ids.has(String(thread)) ? id : [],
  );
  const received = turns.filter(({ worktree }) => worktree === undefined);
  const own = [
    ...sent,
    ...received.flatMap(({ id, journal }) => (lastEvent(journal, "conversation")?.teammate ? [] : id)),
  ];
  keepMarkers(
    store,
    own.map((id) => markerOf(id)),
  );
  if (sent.length + received.length > 0) markForgotten(store, [...sent, ...received.map(({ id }) => id)]);
}
