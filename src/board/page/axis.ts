// Time runs left to right but not evenly: on an even scale a year would leave no room between one day's notes.
// Pauses shrink, and each mark is moved on until it is clear of the one before it in its lane.
import { HOUR } from "../../base/time";
import type { Mark } from "./data";

export interface Axis {
  width: number;
  places: Map<Mark, number>;
  /** The first mark of some of the days, as many as have room for a label. */
  days: { place: number; label: string }[];
}

const MARGIN = 28;
const MARK_ROOM = 24;
const LABEL_ROOM = 72;
const PAUSE_SCALE = 5;
const DAY_LABEL = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const DAY_AND_YEAR_LABEL = new Intl.DateTimeFormat(undefined, { year: "2-digit", month: "numeric", day: "numeric" });

/** `marks` are oldest first. The axis fills `room`, and is wider where they need more. */
export function layOutAxis(marks: readonly Mark[], room: number, now: number): Axis {
  const lastInLane = new Map<number, number>();
  let length = 0;
  const offsets = marks.map(({ time, lane }, at) => {
    const pause = Math.max(0, time - (marks[at - 1]?.time ?? time));
    length = Math.max(
      length + PAUSE_SCALE * Math.log2(1 + pause / HOUR),
      (lastInLane.get(lane) ?? -Infinity) + MARK_ROOM,
    );
    lastInLane.set(lane, length);
    return length;
  });
  const width = Math.max(room, Math.ceil(length) + 2 * MARGIN);
  const placeOf = (offset: number): number =>
    Math.round(MARGIN + (length > 0 ? offset / length : 0.5) * (width - 2 * MARGIN));
  const places = new Map(marks.map((mark, at) => [mark, placeOf(offsets[at] ?? 0)]));

  const days: Axis["days"] = [];
  let lastDay = "";
  for (const [{ time }, place] of places) {
    const date = new Date(time);
    const isNewDay = date.toDateString() !== lastDay;
    lastDay = date.toDateString();
    if (!isNewDay || place - (days.at(-1)?.place ?? -Infinity) < LABEL_ROOM) continue;
    const isThisYear = date.getFullYear() === new Date(now).getFullYear();
    days.push({ place, label: (isThisYear ? DAY_LABEL : DAY_AND_YEAR_LABEL).format(time) });
  }
  return { width, places, days };
}
