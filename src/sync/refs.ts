// Each identity has a ref for its records and one for its code: their names, where the user has agreed to push them,
// and the markers by which `forget` reaches them.
import { join } from "node:path";
import { Failure } from "../base/failure";
import { firstNames, shellQuote } from "../base/text";
import { sha256 } from "../base/world";
import { BRANCH_PREFIX } from "../git/checkout";
import type { Setting } from "../git/run";
import { valueOf } from "../git/settings";
import { isRecordName, nextStamp, recordId, stampOfName, type ParsedRecord } from "../store/record";
import { markForgotten, replaceInGitDirectory, writeMarkers } from "../store/vault";
import type { Store } from "../store/workspace";
import { listFolder, readJsonFile } from "../system/files";
import type { Work } from "../work/read";
import type { Thread } from "../work/thread";
import { lastEvent } from "../work/turns";

export interface RefName {
  kind: "handovers" | "code";
  /** An identity's sixteen hex digits. */
  who: string;
  isBranch: boolean;
}

export const REF_FOLDERS = ["refs/majordomus/", `${BRANCH_PREFIX}majordomus/`] as const;

export function formatRef({ kind, who, isBranch }: RefName): string {
  return `${REF_FOLDERS[isBranch ? 1 : 0]}${kind}/${who}`;
}

export function parseRef(ref: string): RefName | undefined {
  const [, heads, kind, who] = /^refs\/(heads\/)?majordomus\/(handovers|code)\/([0-9a-f]{16})$/.exec(ref) ?? [];
  return who === undefined ? undefined : { kind: kind as RefName["kind"], who, isBranch: heads !== undefined };
}

/** The identities that have records among these refs. */
export function identitiesIn(refs: Iterable<string>): string[] {
  const names = [...refs].flatMap((ref) => parseRef(ref) ?? []);
  return [...new Set(names.filter(({ kind }) => kind === "handovers").map(({ who }) => who))];
}

export interface Identity {
  /** An e-mail address, as a rule, in lower case. */
  name: string;
  /** The sixteen hex digits that name its refs. */
  who: string;
}

/** Sixteen hex digits stand for themselves, because a remote shows no more of an identity than that. */
export function identityOf(address: string): Identity {
  const name = address.trim().toLowerCase();
  return { name, who: /^[0-9a-f]{16}$/.test(name) ? name : sha256(name).slice(0, 16) };
}

export function configuredIdentity(settings: readonly Setting[]): Identity | undefined {
  const address = valueOf(settings, "majordomus.identity")?.trim() || valueOf(settings, "user.email")?.trim();
  return address ? identityOf(address) : undefined;
}

/** A ref on a remote that may hold this repository's records: `forget` names it, and only a first push has to ask. */
export interface SyncedRef {
  remote: string;
  /** Without credentials. */
  url: string;
  ref: string;
}

interface KnownRemote extends SyncedRef {
  /** The user has agreed to push there. */
  approved?: boolean;
  /** The user has agreed to push conversations there too. */
  chat?: boolean;
  /** The ref has been there. */
  seen?: boolean;
}

/** Why a push needs a yes. */
export type ReasonToAsk = "first_push" | "first_chat" | "ref_gone";

/** By URL, not by name: a remote that was pointed elsewhere is another audience. */
export function keyOf({ url, ref }: SyncedRef): string {
  return sha256(`${url}\n${ref}`).slice(0, 16);
}

function remotesFolder(store: Store): string {
  return join(store.vault, "sync", "remotes");
}

function readKnown(store: Store, name: string): KnownRemote | undefined {
  const known = readJsonFile(join(remotesFolder(store), name), 64 * 1024) ?? {};
  const isWhole = [known.remote, known.url, known.ref].every((field) => typeof field === "string");
  return isWhole ? (known as unknown as KnownRemote) : undefined;
}

export function syncedRefs(store: Store): SyncedRef[] {
  return listFolder(remotesFolder(store))
    .sort()
    .flatMap((name) => readKnown(store, name) ?? [])
    .map(({ remote, url, ref }) => ({ remote, url, ref }));
}

export function knownRemote(store: Store, place: SyncedRef): KnownRemote | undefined {
  return readKnown(store, `${keyOf(place)}.json`);
}

export function reasonToAsk(store: Store, place: SyncedRef, isRefThere: boolean | "unknown"): ReasonToAsk | undefined {
  const known = knownRemote(store, place);
  if (known?.seen && !isRefThere) return "ref_gone";
  if (known?.approved) return undefined;
  // The user made the branch on another machine, and has agreed here to the same readers.
  const name = parseRef(place.ref);
  if (isRefThere !== true || !name?.isBranch) return "first_push";
  return reasonToAsk(store, { ...place, ref: formatRef({ ...name, isBranch: false }) }, "unknown");
}

export function rememberRemote(store: Store, place: SyncedRef, facts: Partial<KnownRemote>): void {
  const known = knownRemote(store, place);
  const text = JSON.stringify({ ...known, ...place, ...facts });
  if (text === JSON.stringify(known)) return;
  replaceInGitDirectory(store, join(remotesFolder(store), `${keyOf(place)}.json`), `${text}\n`);
}

/** Who may still have a forgotten record, or its code, when the ref no longer leads to it. */
export function historyNotice({ remote, ref }: SyncedRef): string[] {
  const what = parseRef(ref)?.kind === "code" ? "code" : "text";
  return [
    `${remote} keeps forgotten ${what}, out of any ref, until git there collects its garbage`,
    ...(parseRef(ref)?.isBranch ? [`every clone that has fetched ${ref} holds the ${what} too`] : []),
  ];
}

/** The way past a remote that does not let a ref be rewritten. */
export function purgeCommand({ remote, ref }: SyncedRef): string {
  const [word, code] = [shellQuote(remote), parseRef(ref)?.kind === "code" ? " --code" : ""];
  return `git push ${word} --delete ${ref} && majordomus sync ${word}${code} --yes`;
}

/** What the user is told before a push that needs their yes. */
export function pushNotice(
  { remote, url, ref }: SyncedRef,
  whyAsk: ReasonToAsk,
  untracked: readonly string[] = [],
): string {
  if (whyAsk === "ref_gone") {
    return (
      `${ref} is gone from ${remote}: if it was deleted to purge a forgotten record, a push from a machine that ` +
      "still holds that record publishes it again; sync first from the machine that forgot it"
    );
  }
  const name = parseRef(ref);
  const among = untracked.length > 0 ? `, with the untracked ${firstNames(untracked, 20)}` : "";
  const [push, readable] =
    whyAsk === "first_chat"
      ? ["push of conversations", "your prompts and your agents' replies, which --dry-run shows"]
      : name?.kind === "code"
        ? ["push of code", `your uncommitted files and unpushed commits${among}`]
        : ["push", "your notes of every branch, with their file names, local paths and your login name"];
  const asBranch = `; ${ref} is a branch, so every clone will fetch it, and each push to it may start CI`;
  return (
    `this is the first ${push} to ${remote}${remote === url ? "" : ` (${url})`}: ` +
    `everyone who can read that repository will be able to read ${readable}${name?.isBranch ? asBranch : ""}`
  );
}

/** `outcome` is as in `2 records not sent`. */
export function notConfirmed(whyAsk: ReasonToAsk, outcome: string): Failure {
  const push = { first_push: "the first push", first_chat: "--chat", ref_gone: "making the ref anew" }[whyAsk];
  return new Failure("not_confirmed", `${push} was not confirmed; ${outcome}`, { hint: "add --yes to go ahead" });
}

// The markers that travel. One is the key of a forgotten id, then that of the id which the record gets when it loses
// its name. Keys are hashes, because an id names its branch, and its record may never have left.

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

function markersFolder(store: Store): string {
  return join(store.vault, "sync", "forgotten");
}

export function readMarkers(store: Store): Set<string> {
  return new Set(listFolder(markersFolder(store)).filter(isMarker));
}

export function keepMarkers(store: Store, markers: readonly string[]): void {
  writeMarkers(store, markersFolder(store), markers);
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

export function rememberSentTurns(store: Store, { thread, turns }: { thread: string; turns: { id: string }[] }): void {
  const text = JSON.stringify({ ...readSentTurns(store), ...Object.fromEntries(turns.map(({ id }) => [id, thread])) });
  replaceInGitDirectory(store, join(store.vault, "sync", "sent-turns.json"), text);
}

/** Before these threads' turns are forgotten: those that have travelled must not come back, and must go elsewhere too. */
export function markTravelledTurns({ store }: Work, threads: readonly Thread[]): void {
  const turns = threads.flatMap((thread) => thread.turns);
  const ids = new Set([...threads, ...turns].map(({ id }) => id));
  const sent = Object.entries(readSentTurns(store)).filter((pair) => pair.some((id) => ids.has(String(id))));
  const received = turns.filter(({ worktree }) => worktree === undefined);
  const travelled = [...sent.map(([id]) => id), ...received.map(({ id }) => id)];
  const ofTeammates = received.flatMap(({ id, journal }) => (lastEvent(journal, "conversation")?.teammate ? id : []));
  const markers = travelled.flatMap((id) => (ofTeammates.includes(id) ? [] : markerOf(id)));
  keepMarkers(store, markers);
  if (travelled.length > 0) markForgotten(store, travelled);
}
