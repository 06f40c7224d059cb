// What goes, and when: turns and their snapshots by age, words by an opt-out, and anything by `forget`.
import { DAY, HOUR } from "../base/time";
import { readSnapshot } from "../code/snapshot";
import {
  agentsPath,
  readJournals,
  readSweep,
  readWords,
  replaceJournal,
  replaceWords,
  TURN_LIFETIME,
  withhold,
  writeSweep,
  type Journal,
  type JournalEvent,
  type KeptWords,
} from "../store/journal";
import { listObjects, objectPath, readRecordMarks, unmarkRecord, type RecordMark } from "../store/objects";
import { keepsOf, optOutsOf } from "../store/policy-file";
import { openedPagePath } from "../store/vault";
import type { Store, Workspace } from "../store/workspace";
import { listFolder, removeFile } from "../system/files";
import { newestSnapshot } from "./notes";
import { readWork, type Work } from "./read";
import { isOpen, type Thread, type Turn } from "./thread";
import { lastEvent } from "./turns";
import { readWholeView } from "./view";

const NOTE_SNAPSHOT_LIFE = 30 * DAY;
const MAX_VAULT_BYTES = 1024 ** 3;

/** What stays of the journals and of the records' marks. */
interface KeepRules {
  turn: (turn: Turn) => boolean;
  /** Asked of the events that belong to no turn. */
  event: (event: JournalEvent, journal: Journal) => boolean;
  snapshot?: (id: string, event: JournalEvent) => boolean;
  mark: (mark: RecordMark) => boolean;
}

export async function sweep(workspace: Workspace): Promise<void> {
  const { world, store } = workspace;
  const now = world.now();
  const marked = readRecordMarks(store);
  const work = await readWork(workspace);
  const keeps = keepsOf(workspace);
  const last = readSweep(store);
  const optOuts = keeps.isCertain ? optOutsOf(keeps) : (last.optOuts ?? "");
  if (optOuts && optOuts !== last.optOuts) removePage(store);
  const isYoung = ({ at }: { at: number }): boolean => now - at < TURN_LIFETIME;
  const prompts = work.journals.flatMap(({ events }) => events.filter((event) => event.kind === "prompt"));
  const next = prompts.filter(isYoung).reduce((first, { at }) => Math.min(first, at + TURN_LIFETIME), now + DAY);
  // Readers hide what has expired, so a busy repository need not be swept for each turn.
  const swept = { at: now, due: Math.max(next, now + HOUR), optOuts, ended: last.ended ?? {} };

  const expired = new Set(prompts.flatMap((prompt) => (isYoung(prompt) ? [] : prompt.id)));
  const hasOld = (journal: Journal): boolean => !journal.events.every(isYoung);
  for (const journal of work.journals.filter((each) => hasOld(each) || optOuts || last.optOuts)) {
    eraseWords(store, journal, (words) => {
      if (expired.has(words.turn) || optOuts.includes("replies")) return undefined;
      // A plan, a to-do list and a summary repeat the user's words.
      return optOuts.includes("prompts") ? { turn: words.turn, reply: words.reply } : words;
    });
  }
  writeSweep(store, swept);
  // A new vault has nothing to collect, and its first hook should not wait for that.
  const hasOldRecord = work.records.some(({ snapshot, at }) => snapshot !== undefined && now - at > DAY);
  if (last.due !== 0 && !hasOldRecord && !work.journals.some(hasOld)) return;

  const view = readWholeView({ ...work, store: { ...store, warn: () => undefined } });
  const open = view.threads.filter(isOpen);
  const newest = new Map(open.map((thread) => [thread, newestSnapshot(work, thread)?.step]));
  const needed = new Set([...newest.values()].map((step) => step?.snapshot));
  // An open thread keeps its row: the turns that say how it stands.
  const isOfRow = (thread: Thread, turn: Turn): boolean =>
    [thread.turns.at(-1), newest.get(thread)].includes(turn) || thread.uncommitted.some((path) => turn.files.has(path));
  const rows = new Set(open.flatMap((thread) => thread.turns.filter((turn) => isOfRow(thread, turn))));
  const over = view.threads.filter((thread) => !isOpen(thread) && thread.notes.some(({ snapshot }) => snapshot));
  const ended = new Map(over.map(({ id, closing }) => [id, closing?.at ?? swept.ended[id] ?? now]));
  const records = new Map(work.records.map((record) => [record.id, record]));
  const tooMuch = beyondLimit(work, needed);
  const openIds = new Set(open.map(({ id }) => id));
  erase(work, {
    turn: (turn) => isYoung(turn.prompt) || rows.has(turn),
    event: (event) => isYoung(event) || (event.kind === "joined" && openIds.has(event.thread ?? "")),
    snapshot: (id, event) => (isYoung(event) && !tooMuch.has(id)) || needed.has(id),
    mark: ({ record: id, snapshot = "" }) => {
      const record = records.get(id);
      // A note may have been written since the records were read.
      if (!record) return !marked.has(id);
      return !tooMuch.has(snapshot) && now - (ended.get(record.thread) ?? now) < NOTE_SNAPSHOT_LIFE;
    },
  });
  writeSweep(store, { ...swept, ended: Object.fromEntries(ended) });
}

/** The oldest snapshots, as far as the vault holds more than 1 GiB. */
function beyondLimit({ store, threads }: Work, needed: ReadonlySet<string | undefined>): Set<string> {
  const sizes = listObjects(store);
  if ([...sizes.values()].reduce((sum, { size }) => sum + size, 0) <= MAX_VAULT_BYTES) return new Set();
  const steps = threads.flatMap((thread) => thread.steps).sort((left, right) => right.order - left.order);
  const ids = steps.flatMap((step) => [step.snapshot, step.kind === "turn" ? step.prompt.snapshot : undefined]);
  const beyond = new Set<string>();
  let total = 0;
  for (const id of [...new Set([...needed, ...ids])].filter((each) => each !== undefined)) {
    for (const object of objectsOf(store, id)) {
      total += sizes.get(object)?.size ?? 0;
      sizes.delete(object);
    }
    if (total > MAX_VAULT_BYTES && !needed.has(id)) beyond.add(id);
  }
  return beyond;
}

/** Removes the turns of these threads, and the snapshots of these records. Their transcripts are withheld from now on. */
export function forgetSteps(work: Work, threads: readonly Thread[], records: ReadonlySet<string>): void {
  const turns = new Set(threads.flatMap((thread) => thread.turns.map(({ id }) => id)));
  const journals = new Set(threads.flatMap((thread) => thread.turns.map(({ journal }) => journal.name)));
  const writers = threads.flatMap(({ steps }) => steps.flatMap(({ conversation }) => conversation ?? []));
  withhold(work.store, [...new Set(writers)], Math.max(work.world.now(), Date.now()));
  erase(work, {
    turn: (turn) => !turns.has(turn.id),
    event: (event, journal) => event.kind !== "start" || !journals.has(journal.name),
    mark: ({ record }) => !records.has(record),
  });
}

/** Removes every journal, and the snapshots that have no record. */
export function forgetAllTurns(work: Work): { journals: number; snapshots: number } {
  const { store, world, journals } = work;
  withhold(store, ["*"], Math.max(world.now(), Date.now()));
  const snapshots = erase(work, { turn: () => false, event: () => false, mark: () => true });
  // By name, so that damaged files go too.
  for (const name of listFolder(agentsPath(store, "journals"))) removeFile(agentsPath(store, "journals", name));
  removePage(store);
  return { journals: journals.length, snapshots };
}

/** Returns how many snapshots went. Objects go before the journals that name them, so a second run finds the rest. */
function erase({ store, journals, threads }: Work, kept: KeepRules): number {
  const startedAt = Date.now();
  const read = new Map(journals.map(({ name, events }) => [name, { events, turns: [] as Turn[] }]));
  for (const turn of threads.flatMap(({ turns }) => turns)) read.get(turn.journal.name)?.turns.push(turn);
  const marks = [...readRecordMarks(store).values()];
  // What hooks have written since the journals were read is kept whole.
  const trimmed = readJournals(store).map((journal) => {
    const { events = [], turns = [] } = read.get(journal.name) ?? {};
    const [had, fresh] = [journal.events.slice(0, events.length), journal.events.slice(events.length)];
    return { journal, events: [...keptEvents({ ...journal, events: had }, turns, kept), ...fresh] };
  });
  const staying = snapshotsIn([...trimmed.flatMap(({ events }) => events), ...marks.filter(kept.mark)]);
  const held = snapshotsIn([...trimmed.flatMap(({ journal }) => journal.events), ...marks]);
  const dropped = new Set([...held].filter((id) => !staying.has(id)));

  const objectsIn = (ids: Set<string>): Set<string> => new Set([...ids].flatMap((id) => objectsOf(store, id)));
  const [needed, doomed] = [objectsIn(staying), objectsIn(dropped)];
  // For the same reason a snapshot's own object goes after those of its files.
  const objects = [...listObjects(store)].sort(([left], [right]) => +dropped.has(left) - +dropped.has(right));
  // Another process may have written an object and not yet the step that names it, so a young one stays.
  for (const [id, { mtimeMs }] of objects)
    if (!needed.has(id) && mtimeMs < startedAt - (doomed.has(id) ? -1 : HOUR)) removeFile(objectPath(store, id));

  for (const mark of marks) if (!kept.mark(mark)) unmarkRecord(store, mark);
  for (const { journal, events } of trimmed) {
    if (journal.events.every((event, index) => event === events[index])) continue;
    const ids = new Set(events.flatMap((event) => (event.kind === "prompt" ? event.id : [])));
    eraseWords(store, journal, (words) => (ids.has(words.turn) ? words : undefined));
    replaceJournal(store, { ...journal, events });
  }
  return dropped.size;
}

export function snapshotsIn(holders: readonly (JournalEvent | RecordMark)[]): Set<string> {
  return new Set(holders.flatMap((each) => ("snapshot" in each && each.snapshot) || []));
}

function objectsOf(store: Store, id: string): string[] {
  const { files = [], commits } = readSnapshot(store, id) ?? {};
  return [id, commits ?? [], ...files.map(({ object, base }) => (object ? [object, base] : []))].flat();
}

function keptEvents(journal: Journal, turns: readonly Turn[], kept: KeepRules): JournalEvent[] {
  const staying = new Map(turns.filter(kept.turn).map((turn) => [turn.id, turn]));
  const about = lastEvent(journal, "conversation");
  let current: Turn | undefined;
  const events = journal.events.flatMap((event): JournalEvent | [] => {
    if (event.kind === "prompt" && turns.some(({ id }) => id === event.id)) current = staying.get(event.id);
    const isOfTurn = ["prompt", "tool", "stop", "seen"].includes(event.kind);
    const turn = "turn" in event ? staying.get(event.turn) : current;
    if (event !== about && (isOfTurn ? !turn : !kept.event(event, journal))) return [];
    const isDropped = "snapshot" in event && event.snapshot && kept.snapshot?.(event.snapshot, event) === false;
    const stripped = isDropped ? { ...event, snapshot: undefined } : event;
    // The turns that go may be what put this one in its thread.
    return stripped.kind === "prompt" && staying.size < turns.length ? { ...stripped, thread: turn?.thread } : stripped;
  });
  return events.every((event) => event === about) && about && !kept.event(about, journal) ? [] : events;
}

function eraseWords(store: Store, journal: Journal, keep: (words: KeptWords) => KeptWords | undefined): void {
  const before = [...readWords(store, journal).values()];
  const after = before.flatMap((words) => keep(words) ?? []);
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  removePage(store);
  replaceWords(store, journal, after);
}

/** The page of `board --open` repeats the words of turns. */
function removePage(store: Store): void {
  removeFile(openedPagePath(store));
}
