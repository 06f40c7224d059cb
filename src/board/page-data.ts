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
  /** Its lines in the note. */
  written: string;
  added: Source;
  retired?: Source;
}

/** A thread, or a task with no note. */
export interface LaneData {
  branch: string;
  title: string;
  next: string;
  standing: "open" | "teammate" | "closed";
  time: number;
  remarks: Remark[];
  agents: string[];
  /** Every lasting item that it has had, oldest first. */
  lasting: ItemData[];
}

/** A task has a step too, so that every lane can be opened. */
export interface StepData {
  id: string;
  kind: "note" | "done" | "turn" | "cut-off" | "task";
  title: string;
  time: number;
  header: Record<string, string | number | string[] | undefined>;
  /** Who took the step, as people call them. */
  by: string;
  /** A note, the message of `done`, or a turn's last reply. */
  text: string;
  prompt?: string;
  isFirstNote?: boolean;
  /** The number of its lane in the page, and its own in that lane. */
  lane: number;
  position: number;
}

export interface AboutPage {
  project: string;
  now: number;
  /** Says what did not fit the page; empty when all did. */
  leftOut: string;
}
