// The page's data, and the few helpers that all of its parts draw with.
import type { IndexData, LaneData, MarkData, StepData } from "../page-data";

export type Child = Node | string;

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const index = JSON.parse(byId("index").textContent) as IndexData;
const lanes = new Map(index.lanes.flatMap((lane) => lane.marks.map((mark) => [mark, lane])));
const steps = Array.from(byId("steps").children);

export function stepOf({ position }: MarkData): StepData {
  return JSON.parse(steps[position]?.textContent ?? "") as StepData;
}

export function laneOf(mark: MarkData): LaneData {
  return lanes.get(mark) as LaneData;
}

/** By its whole id or, as in a command, by a unique prefix of its random suffix. */
export function findMark(id: string): MarkData | undefined {
  const found = [...lanes.keys()].filter((mark) => mark.id.slice(-16).startsWith(id) || mark.id === id);
  return found.length === 1 ? found[0] : found.find((mark) => mark.id === id);
}

export function moment(time: number): string {
  return MOMENT.format(time);
}

export function amount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Strings become text nodes: nothing in the page is ever parsed as HTML. */
export function element(tag: string, className = "", ...children: Child[]): HTMLElement {
  const made = document.createElement(tag);
  if (className !== "") made.className = className;
  made.append(...children);
  return made;
}

/** For text that may run from right to left. */
export function usersText(tag: string, className: string, ...children: Child[]): HTMLElement {
  return Object.assign(element(tag, className, ...children), { dir: "auto" });
}

export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** Replaces the children with any number of others; spreading thousands of arguments would overflow the stack. */
export function fill(parent: HTMLElement, children: Iterable<Child>): HTMLElement {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
  return parent;
}
