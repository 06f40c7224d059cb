import { isClosing, type HeldRecord } from "../record/held";

/**
 * The latest record of another line of work: two machines both continued one note, or both began the branch.
 * `records` are the branch's newest few, newest first. It stops being news once a note written here has seen both.
 */
export function findParallel(records: readonly HeldRecord[], chosen: HeldRecord): HeldRecord | undefined {
  const byId = new Map(records.map((record) => [record.id, record]));
  const continued = new Set(records.map(({ header }) => header.previous));
  const line = ancestry(chosen, byId);
  const lastWrittenHere = Math.max(
    ...line.records.map((record) => (record.origin === "written" ? record.storedAt : 0)),
  );

  return records.find((other) => {
    if (line.ids.has(other.id) || continued.has(other.id) || other.storedAt < lastWrittenHere) return false;
    if (isClosing(other) || (other.origin === "written" && chosen.origin === "written")) return false;
    const otherLine = ancestry(other, byId);
    if (otherLine.ids.has(chosen.id)) return false;
    const sharesAncestor = [...otherLine.ids].some((id) => line.ids.has(id));
    return sharesAncestor || (line.isWhole && otherLine.isWhole && other.origin !== chosen.origin);
  });
}

interface Ancestry {
  records: HeldRecord[];
  /** Includes a last `previous` that is not among the records. */
  ids: Set<string>;
  /** It leads back to a record that has no `previous`. */
  isWhole: boolean;
}

function ancestry(start: HeldRecord, byId: ReadonlyMap<string, HeldRecord>): Ancestry {
  const line: Ancestry = { records: [], ids: new Set([start.id]), isWhole: false };
  for (let record: HeldRecord | undefined = start; record;) {
    line.records.push(record);
    const previous: string | undefined = record.header.previous;
    if (previous === undefined) return { ...line, isWhole: true };
    record = line.ids.has(previous) ? undefined : byId.get(previous);
    line.ids.add(previous);
  }
  return line;
}
