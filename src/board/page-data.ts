// What the page's script finds in the page. Both are written together, so this is no stored format.

export interface Remark {
  tone: "alert" | "warning" | "active" | "quiet";
  text: string;
  /** A word or two that stand for it where room is short. */
  badge?: string;
  /** What deals with it. */
  command?: string;
}

/** One piece of work, in words. */
export interface LaneData {
  branch: string;
  objective: string;
  next: string;
  isOpen: boolean;
  /** The mark that speaks for the lane; otherwise its newest does. */
  leading: string | undefined;
  remarks: Remark[];
  lasting: { heading: string; text: string; id: string }[];
}

/** Enough to draw a mark. A task and unrecorded work have one too, so that every lane can be opened. */
export interface MarkData {
  id: string;
  /** An index into the lanes. */
  lane: number;
  kind: "note" | "closing" | "teammate" | "earlier" | "task" | "unrecorded";
  title: string;
  time: number;
  /** The position of its `RecordData` among the page's records. */
  position: number;
}

/** Parsed only when a mark is chosen or searched. */
export interface RecordData {
  header: Record<string, string | number | string[] | undefined>;
  note: string;
}

export interface IndexData {
  project: string;
  now: number;
  lanes: LaneData[];
  /** Oldest first. */
  marks: MarkData[];
  /** Says what did not fit the page; empty when all did. */
  leftOut: string;
}
