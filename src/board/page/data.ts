import type { IndexData, LaneData, MarkData, RecordData } from "../page-data";
import { byId } from "./dom";

export type Mark = MarkData;

export interface Lane extends LaneData {
  /** Oldest first. */
  marks: Mark[];
}

export const index = JSON.parse(byId("index").textContent) as IndexData;
export const marksById = new Map(index.marks.map((mark) => [mark.id, mark]));
export const lanes = index.lanes.map((lane): Lane => ({ ...lane, marks: [] }));
for (const mark of index.marks) lanes[mark.lane]?.marks.push(mark);

const records = Array.from(byId("records").children);

export function recordOf({ position }: Mark): RecordData {
  return JSON.parse(records[position]?.textContent ?? "") as RecordData;
}

export function laneOf(mark: Mark): Lane {
  return lanes[mark.lane] as Lane;
}

export function isRecord({ kind }: Mark): boolean {
  return kind !== "task" && kind !== "unrecorded";
}

/** By its whole id or, as in a command, by a unique prefix of its random suffix. */
export function findMark(id: string): Mark | undefined {
  const [match, another] = index.marks.filter((mark) => isRecord(mark) && mark.id.slice(-16).startsWith(id));
  return marksById.get(id) ?? (another ? undefined : match);
}

export function leadingMark({ marks, leading }: Lane): Mark | undefined {
  return marks.findLast(({ id }) => id === leading) ?? marks.at(-1);
}
