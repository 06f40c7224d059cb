// The page's data, and the few helpers that all of its parts draw with.
import type { AboutPage, LaneData, StepData } from "../page-data";

export interface Lane extends LaneData {
  /** Oldest first. */
  marks: Mark[];
  /** Those that the filter lets through. */
  shown: Mark[];
}

export interface Mark extends Omit<StepData, "lane"> {
  lane: Lane;
  /** Lanes line up by this. It is the time, except that a lane keeps its own order when the clock has jumped. */
  order: number;
}

type Content = Node | string | (Node | string)[];

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const read = (kind: string): unknown[] =>
  Array.from(document.querySelectorAll(`[data-${kind}]`), ({ textContent }) => JSON.parse(textContent) as unknown);

export const [about] = read("about") as [AboutPage];
export const lanes = (read("lane") as LaneData[]).map((lane): Lane => ({ ...lane, marks: [], shown: [] }));
const marks = (read("step") as StepData[]).map((step): Mark => ({ ...step, lane: lanes[step.lane] as Lane, order: 0 }));

for (const mark of marks.sort((left, right) => left.position - right.position)) mark.lane.marks.push(mark);
for (const lane of lanes) lane.marks.reduceRight((next, mark) => (mark.order = Math.min(next, mark.time)), Infinity);
const rank = ({ standing }: Lane): number => ["open", "teammate", "closed"].indexOf(standing);
lanes.sort((left, right) => rank(left) - rank(right) || right.time - left.time);

/** By its whole id or, as in a command, by a unique prefix of its random suffix. */
export function findMark(id: string): Mark | undefined {
  const found = marks.filter((mark) => mark.id.slice(-16).startsWith(id));
  return found.length === 1 ? found[0] : marks.find((mark) => mark.id === id);
}

export const moment = (time: number): string => MOMENT.format(time);

export function amount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

/** Strings become text nodes: nothing in the page is ever parsed as HTML. */
export function element(tag: string, className = "", ...contents: Content[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  // Spreading thousands of arguments would overflow the stack.
  for (const child of contents.flat()) made.append(child);
  return made;
}

/** For text that may run from right to left. */
export function usersText(tag: string, className: string, text: Content): HTMLElement {
  return Object.assign(element(tag, className, text), { dir: "auto" });
}

export function fill(id: string, ...contents: Content[]): void {
  byId(id).replaceChildren();
  for (const child of contents.flat()) byId(id).append(child);
}
