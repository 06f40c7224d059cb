// The lanes and their marks: a listbox with one stop for the Tab key, in which the choice follows the arrows.
// Time runs left to right but not evenly: on an even scale a year would leave no room between one day's steps.
import { describeAge, HOUR } from "../../base/time";
import type { LaneData, MarkData } from "../page-data";
import { amount, byId, element, fill, index, laneOf, moment, usersText } from "./data";
import { markMatches } from "./filter";
import { plainLine, renderLine } from "./markdown";

const PAGE_OF_LANES = 10;
const EDGE = 40;
const MARGIN = 28;
const MARK_ROOM = 24;
const LABEL_ROOM = 72;
const PAUSE_SCALE = 5;
const DAY_LABEL = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const DAY_AND_YEAR_LABEL = new Intl.DateTimeFormat(undefined, { year: "2-digit", month: "numeric", day: "numeric" });

const [scroller, list] = [byId("scroller"), byId("lanes")];
const options = new Map<MarkData, HTMLElement>();
const targets = new WeakMap<Element, MarkData>();
const signs = new Map<LaneData, HTMLElement>();
let places = new Map<MarkData, number>();
let lanes: LaneData[] = [];
/** The chosen mark, or with none chosen the one that the Tab key reaches. */
let stop: MarkData | undefined;

/** `isOpening`: the user wants to read the note, and is not merely passing over it. */
export function listen(choose: (mark: MarkData, isOpening: boolean) => void): void {
  list.addEventListener("click", ({ target }) => {
    const mark = markOf(target as Element);
    if (mark) choose(mark, true);
  });
  list.addEventListener("keydown", (event) => {
    const mark = event.altKey || event.ctrlKey || event.metaKey ? undefined : markAfterKey(event);
    if (!mark) return;
    event.preventDefault();
    choose(mark, false);
  });
  // Wording a date for each of 10,000 tooltips would hold up the first drawing.
  list.addEventListener("pointerover", ({ target }) => {
    const mark = target instanceof HTMLElement && target.matches(".mark") && targets.get(target);
    if (mark) target.title = `${moment(mark.time)}\n${plainLine(mark.title)}`;
  });
  scroller.addEventListener("scroll", showSigns);
}

export function draw(shown: LaneData[], terms: readonly string[]): void {
  lanes = shown;
  options.clear();
  stop = undefined;
  const marks = lanes.flatMap((lane) => lane.marks).sort((left, right) => left.order - right.order);
  const width = layOut(marks);
  signs.clear();
  byId("sheet").style.setProperty("--track", `${width}px`);
  byId("sheet").style.setProperty("--window", `${scroller.clientWidth}px`);
  fill(byId("axis"), [element("div", "label", "Work"), fill(element("div", "track"), dayLabels())]);
  const groups = lanes.map((lane) => laneElement(lane, terms));
  fill(list, groups);
  scrollToNewest();
}

export function scrollToNewest(): void {
  scroller.scrollLeft = scroller.scrollWidth;
  showSigns();
}

/** The marks that are drawn in the lane of this one. */
export function neighbours(mark: MarkData): MarkData[] {
  return lanes.find(({ marks }) => marks.includes(mark))?.marks ?? [];
}

export function markOf(target: Element): MarkData | undefined {
  return targets.get(target.closest(".mark, .lane") ?? target);
}

export function select(mark: MarkData | undefined): void {
  const next = mark ?? lanes[0]?.marks.at(-1);
  for (const each of [stop, next]) {
    const option = each && options.get(each);
    if (!option) continue;
    option.ariaSelected = String(each === mark);
    option.tabIndex = each === next ? 0 : -1;
    option.closest(".lane")?.classList.toggle("chosen", each === mark);
  }
  stop = next;
  if (mark) reveal(mark);
}

export function focus(): void {
  if (stop) options.get(stop)?.focus({ preventScroll: true });
}

function reveal(mark: MarkData): void {
  options.get(mark)?.closest(".lane")?.querySelector(".label")?.scrollIntoView({ block: "nearest" });
  const place = placeOf(mark);
  const offset = place - scroller.scrollLeft;
  if (offset < EDGE || offset > room() - EDGE / 2) scroller.scrollLeft = place - room() * 0.7;
}

/** The width that is left for marks. On a narrow screen the labels stand above them, and take none. */
function room(): number {
  return scroller.clientWidth - parseFloat(getComputedStyle(scroller).scrollPaddingLeft);
}

/** A lane with no mark in sight says where they are. */
function showSigns(): void {
  const [left, right] = [scroller.scrollLeft, scroller.scrollLeft + room()];
  for (const [{ marks }, sign] of signs) {
    const earlier = marks.filter((mark) => placeOf(mark) < left).length;
    const later = marks.filter((mark) => placeOf(mark) > right).length;
    const sides = [earlier && `‹ ${amount(earlier, "earlier step")}`, later && `${amount(later, "later step")} ›`];
    const text = earlier + later === marks.length ? sides.filter(Boolean).join(" · ") : "";
    if (sign.textContent !== text) sign.textContent = text;
  }
}

function markAfterKey({ key }: KeyboardEvent): MarkData | undefined {
  const chosen = stop;
  if (!chosen) return undefined;
  const marks = neighbours(chosen);
  const along = (step: number): MarkData | undefined => clamped(marks, marks.indexOf(chosen) + step);
  const across = (step: number): MarkData | undefined => {
    const lane = clamped(lanes, lanes.findIndex((each) => each.marks === marks) + step);
    return lane?.marks === marks ? chosen : lane?.marks.at(-1);
  };
  const moves: Record<string, MarkData | undefined> = {
    ArrowLeft: along(-1),
    ArrowRight: along(1),
    Home: marks[0],
    End: marks.at(-1),
    ArrowUp: across(-1),
    ArrowDown: across(1),
    PageUp: across(-PAGE_OF_LANES),
    PageDown: across(PAGE_OF_LANES),
  };
  return moves[key];
}

function laneElement(lane: LaneData, terms: readonly string[]): HTMLElement {
  const { branch, objective, next, agents, marks } = lane;
  const badges = new Map(lane.remarks.flatMap(({ badge, tone }) => (badge ? [[badge, tone]] : [])));
  const line = fill(element("div", "line"), [
    usersText("b", "name", branch),
    ...Array.from(badges, ([badge, tone]) => element("span", `badge ${tone}`, badge)),
    element("span", "age", [agents.join(", "), describeAge(lane.time, index.now)].filter(Boolean).join(" · ")),
  ]);
  const texts = Object.entries({ objective, next }).map(([name, text]) => usersText("div", name, ...renderLine(text)));
  for (const part of [...line.querySelectorAll(".name, .badge"), ...texts]) markMatches(part, terms);
  const label = element("div", "label", line, ...texts);
  const words = texts.map(({ textContent }) => textContent).filter(Boolean);
  label.ariaHidden = "true";
  label.title = [branch, ...words].join("\n");

  const [first = 0, last = 0] = [marks[0], marks.at(-1)].map((mark) => mark && placeOf(mark));
  const span = placed(element("div", "span"), first);
  span.style.width = `${last - first}px`;
  const sign = Object.assign(element("span", "sign"), { ariaHidden: "true" });
  signs.set(lane, sign);
  const track = fill(element("div", "track"), [span, sign, ...marks.map(markElement)]);
  const group = Object.assign(element("div", `lane ${lane.standing}`, label, track), { role: "group" });
  group.ariaLabel = [branch, ...badges.keys(), ...agents, ...words].join(", ");
  targets.set(group, marks.at(-1) as MarkData);
  return group;
}

function markElement(mark: MarkData): HTMLElement {
  const option = placed(element("div", `mark ${mark.kind}`), placeOf(mark));
  Object.assign(option, { role: "option", ariaSelected: "false" });
  option.ariaLabel = `${mark.kind}, ${describeAge(mark.time, index.now)}: ${plainLine(mark.title)}`;
  options.set(mark, option);
  targets.set(option, mark);
  return option;
}

/** Pauses shrink, and each mark is moved on until it is clear of the one before it in its lane. Returns the width. */
function layOut(marks: readonly MarkData[]): number {
  const lastInLane = new Map<LaneData, number>();
  let length = 0;
  const offsets = marks.map((mark, at) => {
    const pause = Math.max(0, mark.time - (marks[at - 1] ?? mark).time);
    const clear = (lastInLane.get(laneOf(mark)) ?? -Infinity) + MARK_ROOM;
    length = Math.max(length + PAUSE_SCALE * Math.log2(1 + pause / HOUR), clear);
    lastInLane.set(laneOf(mark), length);
    return length;
  });
  const width = Math.max(room(), Math.ceil(length) + 2 * MARGIN);
  const share = (at: number): number => (length > 0 ? (offsets[at] ?? 0) / length : 0.5);
  places = new Map(marks.map((mark, at) => [mark, Math.round(MARGIN + share(at) * (width - 2 * MARGIN))]));
  return width;
}

function placeOf(mark: MarkData): number {
  return places.get(mark) ?? 0;
}

/** Each day has a label at its first mark that has room for one. */
function* dayLabels(): Generator<HTMLElement> {
  let [lastDay, lastPlace] = ["", -Infinity];
  for (const [{ time }, place] of places) {
    const date = new Date(time);
    if (date.toDateString() === lastDay || place - lastPlace < LABEL_ROOM) continue;
    [lastDay, lastPlace] = [date.toDateString(), place];
    const isThisYear = date.getFullYear() === new Date(index.now).getFullYear();
    yield placed(element("span", "day", (isThisYear ? DAY_LABEL : DAY_AND_YEAR_LABEL).format(time)), place);
  }
}

function clamped<Item>(items: readonly Item[], at: number): Item | undefined {
  return items[Math.max(0, Math.min(items.length - 1, at))];
}

function placed(item: HTMLElement, place: number): HTMLElement {
  item.style.left = `${place}px`;
  return item;
}
