// What a thread's steps hold, which is read only when it is needed: records, names, lasting items and snapshots.
import { Failure } from "../base/failure";
import type { RecordHeader, RecordSummary } from "../base/results";
import { byteLength, shorten } from "../base/text";
import {
  filesByPath,
  readSnapshot,
  snapshotsOfHeaders,
  versionKey,
  type Snapshot,
  type SnapshotFile,
} from "../code/snapshot";
import { carryOn, type LastingItem } from "../note/lasting";
import { firstLine, splitNote } from "../note/sections";
import type { SectionRules } from "../note/vocabulary";
import { maskLikelySecrets } from "../secrets/likely";
import { readNote, serveRecord, type StoredRecord } from "../store/catalog";
import { readWords, TURN_LIFETIME, type KeptWords } from "../store/journal";
import { keepsOf, policyOf } from "../store/policy-file";
import { clearIndex } from "../store/vault";
import type { Work } from "./read";
import type { RecordStep, Step, Thread, Turn } from "./thread";

const MAX_NAME_BYTES = 200;
/** A prompt this short, such as "yes" or "carry on", names no work. */
const MAX_BARE_BYTES = 20;

export interface StepSnapshot {
  step: Step;
  snapshot: Snapshot;
}

export function headerOf(work: Work, step: RecordStep): RecordHeader {
  return recordOf(work, step).header;
}

function recordOf({ list, store }: Work, { entry }: RecordStep): StoredRecord {
  const record = list.open(entry);
  if (record) return record;
  clearIndex(store);
  throw new Failure("system", `${entry.name} was removed or damaged while it was being read`, { hint: "try again" });
}

/** The whole record, as commands give it. */
export function serve(work: Work, step: RecordStep): { summary: RecordSummary; note: string; bytes: Buffer } {
  const { summary, ...served } = serveRecord(work.store, recordOf(work, step));
  return { ...served, summary: { ...summary, thread: step.thread } };
}

/** Cheaper than `serve`; empty if the record has just gone. */
export function noteOf({ catalog }: Work, { entry }: RecordStep): string {
  return readNote(catalog, entry.name) ?? "";
}

/** The required section with "next" in its name, else the last one. */
export function nextActionName({ requiredSections: names }: SectionRules): string | undefined {
  return names.find((name) => /\bnext\b/i.test(name)) ?? names.at(-1);
}

export function sectionText(note: string, name: string | undefined, rules: SectionRules): string {
  return splitNote(note, rules).sections.find((section) => section.name === name)?.text ?? "";
}

/** Empty when the note has none. It mostly stands first, and then the rest need not be parsed. */
export function objectiveOf(note: string, rules: SectionRules): string {
  const name = rules.requiredSections.find((each) => /objective|goal/i.test(each)) ?? rules.requiredSections[0];
  const [opening = ""] = /^(?:# .*\n+)?(#{1,3} ).*\n[^]*?\n(?=\1)/.exec(note.slice(0, 1000)) ?? [];
  return (/```|~~~|<!--/.test(opening) ? "" : sectionText(opening, name, rules)) || sectionText(note, name, rules);
}

/** Equal for two notes whose Objectives differ only in case, spacing and emphasis. */
export function objectiveKey(note: string, rules: SectionRules): string {
  return objectiveOf(note, rules)
    .normalize()
    .toLowerCase()
    .replace(/[\s*_`~]+|\.\s*$/g, "");
}

/** In one short line, with likely secrets masked. */
export function objectiveLine(note: string, rules: SectionRules): string {
  return shorten(maskLikelySecrets(firstLine(objectiveOf(note, rules) || note)), MAX_NAME_BYTES);
}

export function isBareReply(prompt: string): boolean {
  return byteLength(prompt.trim()) <= MAX_BARE_BYTES;
}

/** The name of a thread with no note: its last prompt that is not a bare reply, else its first. */
export function nameOfTurns(turns: readonly (Pick<KeptWords, "prompts"> | undefined)[]): string {
  const prompts = turns.flatMap(
    (turn) => turn?.prompts?.flatMap(({ kind, text }) => (kind === "prompt" ? text : [])) ?? [],
  );
  const prompt = prompts.findLast((text) => !isBareReply(text)) ?? prompts[0] ?? "";
  return shorten(
    maskLikelySecrets(prompt.slice(0, 20 * MAX_NAME_BYTES))
      .replace(/\s+/g, " ")
      .trim(),
    MAX_NAME_BYTES,
  );
}

/** Its newest Objective, or with no note its name. That is empty unless `mayQuote`, and the user's words are kept. */
export function nameOf(work: Work, thread: Thread, mayQuote: boolean): string {
  const note = thread.notes.at(-1);
  if (note) return objectiveLine(noteOf(work, note), policyOf(work));
  return mayQuote && keepsOf(work).prompts ? nameOfTurns(keptWordsOf(work, thread.turns)) : "";
}

/** What the journals have of each turn. Words that have expired are hidden even before they are erased. */
export function keptWordsOf({ store, world }: Work, turns: readonly Turn[]): (KeptWords | undefined)[] {
  const read = new Map(
    Array.from(new Set(turns.map(({ journal }) => journal)), (journal) => [journal, readWords(store, journal)]),
  );
  return turns.map(({ journal, id, prompt }) =>
    world.now() - prompt.at < TURN_LIFETIME ? read.get(journal)?.get(id) : undefined,
  );
}

/** Oldest first, with likely secrets masked. */
export function lastingItemsOf(work: Work, thread: Thread): LastingItem[] {
  return carryOn(lastingNotesOf(work, thread), policyOf(work), maskLikelySecrets);
}

/** The notes whose items a thread carries, oldest first. */
export function* lastingNotesOf(work: Work, { steps }: Thread): Generator<{ id: string; note: string }> {
  // Before there were threads, `done` was all that parted one piece of work on a branch from the next.
  const parting = steps.findLastIndex(
    (step, index) => step.kind === "note" && step.entry.header.isThreadless && steps[index - 1]?.kind === "done",
  );
  for (const step of steps.slice(Math.max(0, parting)))
    if (step.kind === "note") yield { id: step.id, note: noteOf(work, step) };
}

/**
 * The thread's snapshot to restore. That of a turn with no edit counts only while it still holds the work: asking an
 * agent "where did it go?" must not hide the snapshot that has it.
 */
export function newestSnapshot({ store }: Work, { steps }: Thread): StepSnapshot | undefined {
  const withSnapshot = steps.filter(
    (step) => step.kind === "note" || (step.kind === "turn" && step.snapshot !== undefined),
  );
  const latest = withSnapshot.at(-1);
  // Another machine sends one snapshot of a thread, which is the one to restore.
  const changed =
    withSnapshot.findLast((step) => step.kind !== "turn" || step.files.size > 0 || step.worktree === undefined) ??
    latest;
  const snapshot = readSnapshot(store, changed?.snapshot);
  if (!changed || !snapshot) return undefined;
  const later =
    latest && latest.snapshot !== changed.snapshot && latest.branch === changed.branch
      ? readSnapshot(store, latest.snapshot)
      : undefined;
  const paths = later && filesByPath(later);
  // Another machine's work has not arrived while a file is still as it was here before that.
  const before =
    snapshot.isReceived && withSnapshot.findLast(({ order, worktree }) => order < changed.order && worktree);
  const earlier = new Set(before ? readSnapshot(store, before.snapshot)?.files.map(versionKey) : []);
  const isHeld = (file: SnapshotFile, now = paths?.get(file.path)): boolean =>
    now !== undefined && (now.version === file.version || !earlier.has(versionKey(now)));
  const holdsWork = snapshot.files.length > 0 && snapshot.files.every((file) => isHeld(file));
  return latest && later && holdsWork ? { step: latest, snapshot: later } : { step: changed, snapshot };
}

/** The code as each thread last had it: its newest snapshot, or failing that what its newest note's header says. */
export function lastCodeOf(work: Work, threads: readonly Thread[]): Map<Thread, StepSnapshot> {
  const code = new Map(threads.map((thread) => [thread, newestSnapshot(work, thread)]));
  const unkept = threads.flatMap((thread) =>
    code.get(thread) ? [] : thread.notes.slice(-1).map((step) => ({ thread, step })),
  );
  const snapshots = snapshotsOfHeaders(
    work.checkout.git,
    unkept.map(({ step }) => headerOf(work, step)),
  );
  unkept.forEach(({ thread, step }, index) => code.set(thread, { step, snapshot: snapshots[index] as Snapshot }));
  return new Map([...code].filter((pair): pair is [Thread, StepSnapshot] => pair[1] !== undefined));
}

/** The code as one record saw it. */
export function codeOfRecord(work: Work, step: RecordStep): Snapshot {
  const kept = readSnapshot(work.store, step.snapshot);
  return kept ?? (snapshotsOfHeaders(work.checkout.git, [headerOf(work, step)])[0] as Snapshot);
}
