// The code ref's tree: `version`, and a folder for each thread, named for the step whose snapshot it holds.
import { writeFileSync } from "node:fs";
import { posix } from "node:path";
import { Failure } from "../base/failure";
import {
  assemble,
  MANIFEST,
  MAX_MANIFEST_BYTES,
  parcelOf,
  parseManifest,
  partsOf,
  storeParcel,
  type Manifest,
  type Parcel,
} from "../code/parcel";
import { MAX_TOTAL_BYTES, putSnapshot, readSnapshot } from "../code/snapshot";
import { importStream, listTree } from "../git/bare";
import type { Git } from "../git/run";
import { LOCAL_TIP } from "../git/transport";
import { readObjects } from "../git/trees";
import { TURN_LIFETIME } from "../store/journal";
import { markRecord, readRecordMarks, unmarkRecord } from "../store/objects";
import type { Keeps } from "../store/policy-file";
import { forgetSteps } from "../work/expire";
import type { Work } from "../work/read";
import type { Thread, Turn } from "../work/thread";
import type { Skipped } from "./items";
import { withScratchFile, type PrivateRepository } from "./private-repository";
import { identityOf, type Identity } from "./refs";
import { allowedOf, foreignTurns, MAX_TURNS_BYTES, parseTurns, senderOf, storeTurns, type SentTurns } from "./turns";

export interface Folder {
  /** Each part's blob, or for one that is about to be sent, its bytes. */
  parts: Map<string, string | Buffer>;
  /** Each is undefined when it is absent or damaged. */
  manifest: Manifest | undefined;
  sent: SentTurns | undefined;
}

/** By step id. */
export type CodeTree = Map<string, Folder>;

export const TURNS = "turns.json";
const VERSION = Buffer.from("1\n");
/** Of all lists together. One blob under very many names could otherwise fill the memory. */
const MAX_LISTS_BYTES = 256 * 1024 * 1024;

export function readCodeTree(git: Git, ref: string, tip: string | undefined): CodeTree {
  const entries = tip === undefined ? [] : listTree(git, tip);
  const lists = entries.filter(({ path }) => path === "version" || [MANIFEST, TURNS].includes(posix.basename(path)));
  const blobs = readObjects(
    git,
    lists.map(({ id }) => id),
    MAX_LISTS_BYTES,
  );
  const version = blobs.get(lists.find(({ path }) => path === "version")?.id ?? "");
  if (tip !== undefined && !(blobs.isWhole && version?.equals(VERSION))) {
    throw new Failure("bad_export", `${ref} is not in a format that this release knows; no code was exchanged`, {
      hint: "upgrade Majordomus here",
    });
  }
  const tree: CodeTree = new Map();
  for (const { path, id } of entries) {
    const [, step, part = ""] = /^(\w[\w.-]*)\/([\w.]+)$/.exec(path) ?? [];
    if (step === undefined) continue;
    const folder = tree.get(step) ?? { parts: new Map(), manifest: undefined, sent: undefined };
    tree.set(step, folder);
    folder.parts.set(part, id);
    const bytes = blobs.get(id);
    if (part === MANIFEST && bytes && bytes.length <= MAX_MANIFEST_BYTES) folder.manifest = parseManifest(bytes);
    if (part === TURNS && bytes && bytes.length <= MAX_TURNS_BYTES) folder.sent = parseTurns(bytes);
  }
  return tree;
}

/** Undefined when it is damaged or over the limits. */
export function readParcel(git: Git, { parts, manifest }: Folder): Parcel | undefined {
  const blobs = readObjects(git, [...parts.values()].map(String), 3 * MAX_TOTAL_BYTES);
  const whole = manifest && assemble({ ...manifest, received: true }, (name) => blobs.get(String(parts.get(name))));
  return blobs.isWhole && whole?.damaged.length === 0 ? whole : undefined;
}

export function folderOf(parcel: Parcel | undefined): Folder {
  const parts: [string, Buffer][] = parcel
    ? [[MANIFEST, Buffer.from(JSON.stringify(parcel.manifest))], ...partsOf(parcel)]
    : [];
  return { parts: new Map(parts), manifest: parcel?.manifest, sent: undefined };
}

/** The same folder if it has just these turns already. */
export function withTurns(folder: Folder, sent: SentTurns): Folder {
  const text = JSON.stringify(sent);
  if (folder.sent ? JSON.stringify(folder.sent) === text : sent.turns.length === 0) return folder;
  return { ...folder, sent, parts: new Map(folder.parts).set(TURNS, Buffer.from(text)) };
}

/** Turns may repeat their thread's notes, and each other, so a folder goes whole. */
export function withoutForgotten(tree: CodeTree, isForgotten: (id: string) => boolean): CodeTree {
  const stepsOf = ({ sent }: Folder): string[] => (sent ? [...sent.notes, ...sent.turns.map(({ id }) => id)] : []);
  return new Map([...tree].filter(([id, folder]) => ![id, ...stepsOf(folder)].some(isForgotten)));
}

export function hasWords(tree: CodeTree): boolean {
  return [...tree.values()].some(({ sent }) => sent?.turns.some(({ words }) => words));
}

/** With no `parent`, code that was replaced or forgotten is in no history. */
export function commitCodeTree(
  git: Git,
  repository: PrivateRepository,
  tree: CodeTree,
  committer: string,
  parent: string | undefined,
): Promise<string> {
  return withScratchFile(repository, (writing, reading) => {
    const write = (chunk: string | Buffer): void => writeFileSync(writing, chunk);
    const add = (path: string, blob: string | Buffer): void => {
      if (typeof blob === "string") write(`M 100644 ${blob} ${path}\n`);
      else [`M 100644 inline ${path}\ndata ${blob.length}\n`, blob].forEach(write);
    };
    write(`commit ${LOCAL_TIP}\nmark :1\ncommitter ${committer}\ndata 5\ncode\n`);
    write(`${parent ? `from ${parent}\n` : ""}deleteall\n`);
    add("version", VERSION);
    for (const [step, { parts }] of tree) for (const [part, blob] of parts) add(`${step}/${part}`, blob);
    write("\nget-mark :1\ndone\n");
    return importStream(git, reading);
  });
}

// What arrives on a code ref. The records have arrived before it, and say whose each note's snapshot is.

export interface Receiving {
  /** Undefined for the user's own ref. */
  teammate: Identity | undefined;
  keeps: Keeps;
  dryRun: boolean;
  /** In a dry run, the records that would have arrived. */
  records: readonly string[];
}

/** Returns the steps whose folders had something new. */
export function receiveCode(
  work: Work,
  git: Git,
  tree: CodeTree,
  receiving: Receiving,
): { received: string[]; skipped: Skipped[] } {
  const { store, checkout, world } = work;
  const { teammate, keeps, dryRun } = receiving;
  const steps = new Map(
    [...work.records, ...work.threads.flatMap(({ turns }) => turns)].map((step) => [step.id, step]),
  );
  const marks = readRecordMarks(store);
  const [received, skipped]: [string[], Skipped[]] = [[], []];
  for (const [id, folder] of tree) {
    const { parts, manifest, sent } = folder;
    const step = steps.get(id);
    // An open thread keeps its last turn and that of its snapshot, however old.
    const turns = foreignTurns(work, sent?.turns ?? [], teammate)
      .filter((turn) => world.now() - turn.at < TURN_LIFETIME || turn.id === id || turn === sent?.turns.at(-1))
      .map((turn) => allowedOf(turn, keeps, world.now()));
    // Nobody may put their code under another's note.
    const from = step?.kind === "note" ? step.entry.teammate : undefined;
    const isNote =
      step?.kind === "note" ? (from && identityOf(from).who) === teammate?.who : receiving.records.includes(id);
    const held = readSnapshot(store, step?.snapshot);
    const isWanted =
      (isNote || turns.some((turn) => turn.id === id)) && parts.has(MANIFEST) && (!held || held.isReceived);
    const isNew = isWanted && (!held || contentOf(parcelOf(store, held, "")?.manifest) !== contentOf(manifest));
    const parcel = isNew ? readParcel(git, folder) : undefined;
    if ((isNew && !parcel) || (parts.has(TURNS) && !sent)) {
      skipped.push({ name: `the code of ${id}`, why: "it is damaged, or over the limits" });
      continue;
    }
    const snapshot = parcel && !dryRun ? putSnapshot(store, storeParcel(store, checkout.git, parcel)) : undefined;
    if (snapshot !== undefined && isNote) {
      const [earlier, order] = [
        marks.get(id),
        Math.floor(Math.min(Math.max(0, Number(manifest?.taken_at) || 0), 1e14)),
      ];
      markRecord(store, { record: id, order, snapshot });
      if (earlier && (earlier.order !== order || earlier.snapshot !== snapshot)) unmarkRecord(store, earlier);
    }
    const snapshots = new Map([[id, snapshot]]);
    const hasNewTurns = sent && storeTurns(work, { thread: sent.thread, turns, teammate, snapshots, dryRun });
    if (parcel || hasNewTurns) received.push(id);
  }
  return { received, skipped };
}

function contentOf(manifest: Manifest | undefined): string {
  return JSON.stringify([
    manifest?.head,
    manifest?.files.map((file) => [file.path, file.kind, file.mode, file.checksum]),
  ]);
}

/** Whether the user has done nothing on the thread here. */
export function isOnlyReceived({ teammate, joins, steps }: Thread): boolean {
  return (
    teammate !== undefined || (joins.length === 0 && steps.every(({ kind, worktree }) => kind === "turn" && !worktree))
  );
}

/** What one identity has withdrawn reaches no further than its own turns. */
export function dropTurns(
  work: Work,
  teammate: Identity | undefined,
  isWithdrawn: (turn: Turn, thread: Thread) => boolean,
): void {
  const withdrawn = work.threads.flatMap((thread) => {
    const turns = thread.turns.filter((turn) => senderOf(turn) === teammate?.who && isWithdrawn(turn, thread));
    return turns.length === 0 ? [] : { ...thread, steps: turns, turns };
  });
  if (withdrawn.length > 0) forgetSteps(work, withdrawn, new Set());
}
