// What arrives on a code ref. The records have arrived before it, and say whose each note's snapshot is.
import { MANIFEST, parcelOf, storeParcel, type Manifest } from "../code/parcel";
import { putSnapshot, readSnapshot } from "../code/stored";
import type { Git } from "../git/run";
import { TURN_LIFETIME } from "../store/journal";
import { markRecord, readRecordMarks, unmarkRecord } from "../store/objects";
import type { Keeps } from "../store/policy-file";
import { forgetSteps } from "../work/expire";
import type { Work } from "../work/read";
import type { Thread, Turn } from "../work/thread";
import { readParcel, TURNS, type CodeTree } from "./code-ref";
import type { Skipped } from "./item";
import { identityOf, type Identity } from "./refs";
import { allowedOf, foreignTurns, senderOf, storeTurns } from "./turns";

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
