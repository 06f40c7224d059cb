// Sorts steps into threads. A record says which thread it is in. A turn is in the thread that its conversation was in,
// which follows from what that conversation did, and never from the files that it edited or the briefing that it saw.
import { DETACHED } from "../base/tree-state";
import type { Journal } from "../store/journal";
import { COMMITTED, newestFirst, type RecordStep, type Step, type Thread, type Turn } from "./thread";
import { journalKey, lastEvent } from "./turns";

export interface Grouped {
  /** Newest first. */
  threads: Thread[];
  /** By the name of each journal: the threads that its conversation has been in, the present one last. */
  visited: Map<string, Thread[]>;
}

/** A thread while its steps are still being gathered. */
type Draft = Pick<Thread, "id" | "teammate" | "turns" | "joins"> & { records: RecordStep[] };

/** `records` are oldest first. `turns` has those of each journal. */
export function groupThreads(records: readonly RecordStep[], turns: ReadonlyMap<Journal, Turn[]>): Grouped {
  const drafts = new Map<string, Draft>();
  // A teammate may have continued a thread of the user's. Their steps stay apart until the user takes them over.
  const draftOf = (id: string, teammate?: string): Draft => {
    const key = teammate === undefined ? id : `${id} ${teammate}`;
    return drafts.get(key) ?? (drafts.set(key, { id, teammate, records: [], turns: [], joins: [] }).get(key) as Draft);
  };
  const counted = assignThreads(records);
  for (const record of counted) draftOf(record.thread, record.teammate).records.push(record);
  const closings = counted.filter(({ kind }) => kind === "done");
  const wideClosings = closings.filter(
    ({ entry, teammate }) => entry.header.ends === "branch" || (teammate && teammate !== COMMITTED),
  );

  const ownRecords = recordsByJournal(counted, [...turns.keys()]);
  const visitedDrafts = new Map<string, Draft[]>();
  for (const [journal, ofJournal] of turns) {
    const visited = followConversation(journal, ofJournal, ownRecords.get(journal) ?? [], draftOf, wideClosings);
    for (const turn of ofJournal) draftOf(turn.thread, turn.teammate).turns.push(turn);
    visitedDrafts.set(journal.name, visited);
  }

  const threads = new Map(
    [...drafts.values()].flatMap((draft) => threadFrom(draft, wideClosings).map((thread) => [draft, thread] as const)),
  );
  return {
    threads: [...threads.values()].sort(newestFirst),
    visited: new Map(
      Array.from(visitedDrafts, ([name, visited]) => [name, visited.flatMap((draft) => threads.get(draft) ?? [])]),
    ),
  };
}

/** Gives each record its thread, and returns those that count: one that was filed again in another thread does not. */
function assignThreads(records: readonly RecordStep[]): RecordStep[] {
  const byChain = new Map<string, string>();
  const ofBranch = new Map<string, string>();
  const replaced = new Map<string, RecordStep>();
  const newestOrder = new Map<string, number>();
  for (const record of records) {
    const { chain, isLoose, replaces } = record.entry.header;
    let thread = byChain.get(chain);
    if (thread === undefined) {
      // Records from before there were threads are one thread on each branch.
      const branch = `${placeOf(record)} ${record.teammate ?? ""}`;
      if (isLoose && !ofBranch.has(branch)) ofBranch.set(branch, chain);
      byChain.set(chain, (thread = (isLoose && ofBranch.get(branch)) || chain));
    }
    record.thread = thread;
    if (replaces !== undefined && record.teammate === undefined) replaced.set(replaces, record);
    // On one branch, and in one thread, records' stamps say which is newer, whatever the clocks of two machines said.
    record.order = Math.max(
      record.order,
      (newestOrder.get(record.branch) ?? 0) + 0.01,
      (newestOrder.get(thread) ?? 0) + 0.01,
    );
    if (record.teammate === undefined) newestOrder.set(record.branch, record.order).set(thread, record.order);
  }
  if (replaced.size === 0) return [...records];
  for (const record of records.toReversed()) record.thread = replaced.get(record.id)?.thread ?? record.thread;
  return records.filter(({ id }) => !replaced.has(id));
}

/** Each conversation's records: by their header, or where that names none, by the journal's `noted` events. */
function recordsByJournal(records: readonly RecordStep[], journals: readonly Journal[]): Map<Journal, RecordStep[]> {
  const byKey = new Map(journals.map((journal) => [journalKey(journal) ?? journal.name, journal]));
  const byNote = new Map(
    journals.flatMap((journal) =>
      journal.events.flatMap((event) => (event.kind === "noted" ? [[event.id, journal] as const] : [])),
    ),
  );
  const own = new Map<Journal, RecordStep[]>(journals.map((journal) => [journal, []]));
  for (const record of records) {
    const journal = record.conversation === undefined ? byNote.get(record.id) : byKey.get(record.conversation);
    if (!journal || record.teammate !== undefined) continue;
    record.conversation = journalKey(journal);
    own.get(journal)?.push(record);
  }
  return own;
}

/** Gives each of one conversation's turns its thread. Returns the threads that it has been in. */
function followConversation(
  journal: Journal,
  turns: readonly Turn[],
  records: readonly RecordStep[],
  draftOf: (id: string, teammate?: string) => Draft,
  wideClosings: readonly RecordStep[],
): Draft[] {
  const joins = journal.events.filter((event) => event.kind === "joined");
  const orderOf = (each: Step | (typeof joins)[number]): number =>
    each.kind === "turn" ? each.prompt.order : each.order;
  const happened = [...turns, ...joins, ...records].sort((left, right) => orderOf(left) - orderOf(right));
  /** For each thread that it has been in: when it last was, and on which branch. The present one is the last. */
  const visits = new Map<Draft, Pick<Step, "order" | "branch">>();
  let current: Draft | undefined;
  let running: Turn | undefined;
  /** Its turns in the present thread since its last note or `continue`. */
  let uncovered: Turn[] = [];
  const enter = (draft: Draft, order: number, branch: string): void => {
    if (draft !== current) uncovered = [];
    visits.delete(draft);
    visits.set((current = draft), { order, branch });
  };

  for (const each of happened) {
    const inProgress = running && (running.end?.kind !== "stop" || running.end.order >= each.order) ? [running] : [];
    if (each.kind === "turn") {
      // The turn goes into the last thread that its conversation was in and that `done` has not ended since. One with a
      // note must be on this branch; one with none goes wherever the conversation does.
      const stays = ([draft, visit]: [Draft, Pick<Step, "order" | "branch">]): boolean => {
        const note = draft.records.findLast(({ kind, order }) => kind === "note" && order < each.prompt.order);
        const closing = closingOf(
          draft,
          { ...each, branch: visit.branch || (note ?? each).branch },
          wideClosings,
          each.prompt.order,
        );
        if (closing && closing.order >= visit.order) return false;
        if (!note) return draft === current;
        return (
          (note.branch === each.branch && !note.isEarlier) ||
          visit.branch === each.branch ||
          (each.isFollowed && draft === current)
        );
      };
      const found = each.prompt.thread === undefined ? [...visits].findLast(stays)?.[0] : undefined;
      const own = found ?? draftOf(each.prompt.thread ?? each.id, each.teammate);
      enter(own, each.prompt.order, each.branch);
      each.thread = own.id;
      uncovered.push((running = each));
    } else if (each.kind !== "joined") {
      // `done ID` may end somebody else's thread, which takes no turn along.
      const draft = draftOf(each.thread);
      if (each.kind === "done" && !visits.has(draft)) continue;
      if (each.kind === "note") for (const turn of [...uncovered.splice(0), ...inProgress]) turn.thread = draft.id;
      if (each.kind === "note" || draft === current) enter(draft, each.order, each.branch);
    } else if (each.thread === undefined) {
      visits.clear();
      current = undefined;
    } else {
      const draft = draftOf(each.thread, turns[0]?.teammate);
      draft.joins.push({
        order: each.order,
        conversation: journalKey(journal),
        host: journal.conversation?.host ?? each.host,
      });
      for (const turn of inProgress) turn.thread = draft.id;
      enter(draft, each.order, each.branch ?? "");
      uncovered = [];
    }
  }
  return [...visits.keys()];
}

/** The newest `done` before `until` that ends the thread, which is taken to be on the branch of the step `at`. */
function closingOf(
  draft: Draft,
  at: Step,
  wideClosings: readonly RecordStep[],
  until = Infinity,
): RecordStep | undefined {
  const note = draft.records.findLast(({ kind }) => kind === "note");
  const { change } = note?.entry.header ?? {};
  const ends = (closing: RecordStep): boolean => {
    if (closing.teammate !== draft.teammate)
      return closing.thread === draft.id && closing.teammate !== COMMITTED && draft.teammate === undefined;
    const { header, origin } = closing.entry;
    // A `done --all` from another machine does not end a thread that has only turns here, which it never saw.
    if (header.ends !== "branch" || (!note && origin !== "written" && at.worktree !== undefined)) return false;
    return note && (header.change ?? change) ? header.change === change : placeOf(closing) === placeOf(at);
  };
  const own = draft.records.findLast(({ kind, order }) => kind === "done" && order < until);
  const wider = wideClosings.findLast((closing) => closing.order < until && ends(closing));
  return (wider?.order ?? 0) > (own?.order ?? 0) ? wider : own;
}

/** Each worktree's detached HEAD is a branch of its own. */
function placeOf({ branch, worktree }: Step): string {
  return branch === DETACHED ? `${branch} ${worktree ?? ""}` : branch;
}

/** A draft with no step makes no thread. */
function threadFrom(draft: Draft, wideClosings: readonly RecordStep[]): Thread[] {
  const { id, teammate, records, joins } = draft;
  const turns = draft.turns.sort((left, right) => left.prompt.order - right.prompt.order);
  const notes = records.filter(({ kind }) => kind === "note");
  for (const turn of turns) {
    // A turn that went on editing after a note is the newer of the two.
    const isNoted = notes.some(({ snapshot, order }) => snapshot === turn.snapshot && order > turn.prompt.order);
    if (turn.end && turn.files.size > 0 && !isNoted) turn.order = turn.end.order;
  }
  const steps: Step[] =
    turns.length === 0 ? records : [...records, ...turns].sort((left, right) => left.order - right.order);
  const newest = steps.at(-1);
  if (!newest) return [];
  // A turn with no edit takes a thread to its branch only if the thread has no note, and is that chat's own.
  const moves = (step: Step): boolean =>
    step.kind === "turn"
      ? step.files.size > 0 || (notes.length === 0 && !joins.some((join) => join.conversation === step.conversation))
      : step.kind === "note";
  const placed = steps.findLast(moves) ?? newest;
  const closing = closingOf(draft, placed, wideClosings);
  return [
    {
      id,
      branch: placed.branch,
      isEarlier: placed.isEarlier,
      steps,
      newest,
      notes,
      turns,
      joins,
      closing: closing && closing.order > takenUpAt(notes, turns, joins) ? closing : undefined,
      teammate,
      status: undefined,
      uncommitted: [],
    },
  ];
}

/** The `order` at which a thread was last worked on or continued. A `done` from before that does not end it. */
function takenUpAt(notes: readonly RecordStep[], turns: readonly Turn[], joins: Thread["joins"]): number {
  const last = turns.at(-1);
  // A turn that met a limit after its own `done`, or went on to edit other files, was not finished after all.
  const wentOn = last && (last.ending === "limit" || (notes.length === 0 && hasEditedOn(last)));
  const event = wentOn && last.end?.kind === "stop" ? last.end : last?.prompt;
  return Math.max(notes.at(-1)?.order ?? 0, event?.order ?? 0, ...joins.map(({ order }) => order));
}

/** Whether the turn left a file uncommitted that it had not changed at its last `seen`, which `done` writes. */
function hasEditedOn({ journal, id, files }: Turn): boolean {
  const seen = lastEvent(journal, "seen");
  const before = seen?.turn === id && new Map(seen.files);
  return before && [...files].some(([path, version]) => version !== "" && !before.has(path));
}
