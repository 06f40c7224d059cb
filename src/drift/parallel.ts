import { isClosing, type StoredRecord } from "../record/stored";
import { isRecordName, stampOfName } from "../record/name";

/**
 * The latest open record of another line of work: two machines both continued one note, or both began the branch.
 * `records` are the branch's newest few, newest first. It stops being news once a note written here has seen both.
 */
export function findParallel(records: readonly StoredRecord[], chosen: StoredRecord): StoredRecord | undefined {
  const previousOf = linking(records);
  const continued = new Set(records.map((record) => previousOf(record)?.id));
  const line = ancestry(chosen, previousOf);
  const seenUntil = lastWrittenHere(line);

  return records.find((other) => {
    if (continued.has(other.id) || other.storedAt < seenUntil || isClosing(other)) return false;
    if (other.origin === "written" && chosen.origin === "written") return false;
    return !leadsTo(line, other) && !leadsTo(ancestry(other, previousOf), chosen);
  });
}

export function lastWrittenHere(records: readonly StoredRecord[]): number {
  return Math.max(0, ...records.map(({ origin, storedAt }) => (origin === "written" ? storedAt : 0)));
}

type Link = (record: StoredRecord) => StoredRecord | undefined;

function linking(records: readonly StoredRecord[]): Link {
  // A record that was imported without its name was continued under an id with another suffix.
  const stem = (id: string): string => id.slice(0, -16);
  const byId = new Map(records.map((record) => [record.id, record]));
  const byStem = new Map(records.map((record) => [stem(record.id), record]));
  return ({ header: { previous } }) => {
    if (previous === undefined) return undefined;
    return byId.get(previous) ?? (isRecordName(`${previous}.md`) ? byStem.get(stem(previous)) : undefined);
  };
}

function ancestry(start: StoredRecord, previousOf: Link): StoredRecord[] {
  const line = new Set<StoredRecord>();
  for (let at: StoredRecord | undefined = start; at && !line.has(at); at = previousOf(at)) line.add(at);
  return [...line];
}

/** Past a record that is not here, the line is taken to go on through older ones that came from the same place. */
function leadsTo(line: readonly StoredRecord[], record: StoredRecord): boolean {
  if (line.some(({ id }) => id === record.id)) return true;
  const last = line.at(-1);
  const missing = last?.header.previous;
  if (!last || missing === undefined) return false;
  if (isRecordName(`${missing}.md`) && record.stamp >= stampOfName(missing)) return false;
  // An export leaves out most of a line, whoever wrote it.
  if (last.origin === "imported") return true;
  return last.origin === record.origin && last.header.repository_id === record.header.repository_id;
}
