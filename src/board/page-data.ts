// What the page's script finds in the page. Both are written together, so this is no stored format.
import type { TimelineLane, TimelineRecord } from "../ops/board/shapes";

/** Enough to draw a record's mark. */
export interface MarkData extends Pick<TimelineRecord, "id" | "lane" | "stamp" | "kind" | "title"> {
  time: number;
  /** The position of its `RecordData` among the page's records. */
  position: number;
}

/** Parsed only when a record is chosen or searched. */
export type RecordData = Pick<TimelineRecord, "origin" | "header" | "note">;

export interface IndexData {
  project: string;
  now: number;
  lanes: TimelineLane[];
  /** Oldest first. */
  marks: MarkData[];
}
