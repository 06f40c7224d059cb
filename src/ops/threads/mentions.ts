// The other records that a briefing names in a line each.
import { callerKey, type Caller } from "../../base/conversation";
import { DAY } from "../../base/time";
import type { Mention } from "../../briefing/mentions";
import type { Policy } from "../../policy/policy";
import { openRecord } from "../../store/catalog";
import { branchKey, idOfName } from "../../store/record";
import type { RecordEntry } from "../../store/record-list";
import type { Thread } from "../../threads/group";
import { noteOf, type Gathered } from "./gather";
import { objectiveLine, sameObjectiveTest } from "./objective";

const MAX_REPLACED = 3;
const REPLACED_WITHIN = 2 * DAY;
const MAX_SEARCHED = 30;
const MAX_SEARCHED_CHARACTERS = 4 * 1024 * 1024;

export function mentionOf(gathered: Gathered, entry: RecordEntry, policy: Policy): Mention {
  return {
    id: idOfName(entry.name),
    createdAt: entry.createdAt,
    objective: objectiveLine(noteOf(gathered, entry), policy),
  };
}

/**
 * Recent Objectives of the thread that a writer with no conversation replaced: that may have been another worker.
 * So is one of the reader's own, whoever replaced it.
 */
export function replacedObjectives(
  gathered: Gathered,
  reader: Caller,
  thread: Thread,
  newestNote: string,
  policy: Policy,
): Mention[] {
  const since = gathered.world.now() - REPLACED_WITHIN;
  const notes = gathered.threads.notesOf({ ...thread, records: thread.records.slice(-MAX_SEARCHED) });
  const known: ((note: string) => boolean)[] = [];
  const found: Mention[] = [];
  let characters = 0;
  for (
    let at = notes.length - 2;
    at >= 0 && found.length < MAX_REPLACED && characters < MAX_SEARCHED_CHARACTERS;
    at--
  ) {
    const [entry, next] = [notes[at], notes[at + 1]] as [RecordEntry, RecordEntry];
    const [writer, replacer] = [entry.filing.conversation, next.filing.conversation];
    const isReaders = writer !== undefined && writer === callerKey(reader) && replacer !== writer;
    if ((replacer !== undefined && !isReaders) || entry.createdAt < since) continue;
    if (entry.filing.isThreadless && gathered.threads.homeOf(entry).isEarlier) break;
    if (known.length === 0) known.push(sameObjectiveTest(newestNote, policy));
    const note = noteOf(gathered, entry);
    characters += note.length;
    if (known.some((isSame) => isSame(note))) continue;
    known.push(sameObjectiveTest(note, policy));
    found.push(mentionOf(gathered, entry, policy));
  }
  return found;
}

/** The newest record of this branch that a teammate wrote, unless it was taken over. */
export function teammatesNewest(gathered: Gathered, branch: string, policy: Policy): Mention | undefined {
  const { catalog, list } = gathered;
  const names = catalog.folders.flatMap(({ origin, names }) => (origin === "teammate" ? names : []));
  for (const name of names
    .filter((each) => each.includes(`--${branchKey(branch)}--`))
    .sort()
    .reverse()) {
    const opened = openRecord(catalog, name);
    if (opened?.record.header.branch !== branch) continue;
    if (list.named(name)) return undefined;
    const { id, createdAt, teammate, header } = opened.record;
    const objective = objectiveLine(opened.content.bytes.toString("utf8", opened.content.noteStart), policy);
    return { id, createdAt, objective, teammate, isFinished: header.outcome !== undefined };
  }
  return undefined;
}
