import type { BoardRow } from "../../ops/board/shapes";
import type { IndexData, MarkData, RecordData } from "../page-data";
import { byId } from "./dom";
import { badgesOf, nextStep } from "./words";

export type Mark = MarkData;

export interface Lane {
  name: string;
  row: BoardRow | null;
  /** Oldest first. */
  marks: Mark[];
}

export const index = JSON.parse(byId("index").textContent) as IndexData;
export const marksById = new Map(index.marks.map((mark) => [mark.id, mark]));
export const lanes = index.lanes.map(({ branch, row }): Lane => {
  const place = branch === "DETACHED" && row ? ` in ${row.worktree.split(/[\\/]/).at(-1) ?? ""}` : "";
  return { name: branch + place, row, marks: [] };
});
for (const mark of index.marks) lanes[mark.lane]?.marks.push(mark);

const records = Array.from(byId("records").children);
const searchTexts = new Map<Mark, string>();

export function recordOf({ position }: Mark): RecordData {
  return JSON.parse(records[position]?.textContent ?? "") as RecordData;
}

export function laneOf(mark: Mark): Lane {
  return lanes[mark.lane] as Lane;
}

/** The lanes that have every word of the query, each with only the marks that do. */
export function filterLanes(query: string): Lane[] {
  const words = fold(query).split(/\s+/).filter(Boolean);
  return lanes.flatMap((lane) => {
    const labels = [
      lane.name,
      ...badgesOf(lane.row).map(({ text }) => text),
      lane.row?.handover ? "" : nextStep(lane.row),
    ];
    const label = fold(labels.join("\n"));
    const wanted = words.filter((word) => !label.includes(word));
    if (wanted.length === 0) return [lane];
    const marks = lane.marks.filter((mark) => wanted.every((word) => searchTextOf(mark).includes(word)));
    return marks.length > 0 ? [{ ...lane, marks }] : [];
  });
}

function searchTextOf(mark: Mark): string {
  let text = searchTexts.get(mark);
  if (text === undefined) {
    const { header, note, origin } = recordOf(mark);
    const { branch, agent, owner, task_id, head, changed_files } = header;
    const from = origin === "written" ? "" : origin;
    text = fold([mark.id, from, branch, agent, owner, task_id, head, ...changed_files, note].join("\n"));
    searchTexts.set(mark, text);
  }
  return text;
}

function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}
