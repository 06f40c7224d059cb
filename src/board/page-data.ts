// What the page's script finds in the page. Both are written together, so this is no stored format.

export interface Remark {
  tone: "alert" | "warning" | "active" | "quiet";
  text: string;
  /** A word or two that stand for it where room is short. */
  badge?: string;
  /** What deals with it. */
  command?: string;
}

/** A note's id and time. */
export type Source = [id: string, time: number];

export interface ItemData {
  heading: string;
  /** Markdown that stands by itself, also for a table's row. */
  text: string;
  /** Its lines in the note, where those differ from `text`. */
  written?: string;
  added: Source;
  retired?: Source;
}

export interface LaneLabel {
  branch: string;
  objective: string;
  next: string;
  standing: "open" | "teammate" | "closed";
  /** Of its newest step. */
  time: number;
  remarks: Remark[];
}

/** A thread, or a task with no note. */
export interface LaneData extends LaneLabel {
  agents: string[];
  /** Every lasting item that it has had, oldest first. */
  lasting: ItemData[];
  /** Oldest first. */
  marks: MarkData[];
}

/** Enough to draw a step. A task has a mark too, so that every lane can be opened. */
export interface MarkData {
  id: string;
  kind: "note" | "done" | "turn" | "cut-off" | "task";
  title: string;
  time: number;
  /** Places it from left to right. */
  order: number;
  /** The position of its `StepData` in the page. */
  position: number;
}

/** Parsed only when a mark is chosen or searched. */
export interface StepData {
  header: Record<string, string | number | string[] | undefined>;
  /** Who took the step, as people call them. */
  by: string;
  /** A note, the message of `done`, or a turn's last reply. */
  text: string;
  prompt?: string;
  /** The id of the thread's note before this one. */
  before?: string;
}

export interface IndexData {
  project: string;
  now: number;
  lanes: LaneData[];
  /** Says what did not fit the page; empty when all did. */
  leftOut: string;
}
