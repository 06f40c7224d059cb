// The lanes and their marks: a listbox with one stop for the Tab key, in which the choice follows the arrows.
// Time runs left to right but not evenly: on an even scale a year would leave no room between one day's steps.
import { describeAge, HOUR } from "../../base/time";
import { about, amount, byId, element, fill, moment, usersText, type Lane, type Mark } from "./data";
import { markMatches } from "./filter";
import { renderLine } from "./markdown";

// In pixels.
const MARGIN = 28;
const MARK_ROOM = 24;
const DAY_ROOM = 72;

const scroller = byId("scroller");
const options = new Map<Mark, HTMLElement>();
const signs = new Map<Lane, HTMLElement>();
const places = new Map<Mark, number>();
/** The option of the chosen mark, or with none chosen the one that the Tab key reaches. */
let stop: HTMLElement | undefined;

const placeOf = (mark: Mark | undefined): number => (mark && places.get(mark)) ?? 0;

/** The width that is left for marks. On a narrow screen the labels stand above them, and take none. */
const room = (): number => scroller.clientWidth - parseFloat(getComputedStyle(scroller).scrollPaddingLeft);

export function draw(lanes: Lane[], terms: readonly string[], open: (mark: Mark) => void): void {
  options.clear();
  signs.clear();
  const width = layOut(lanes.flatMap(({ shown }) => shown).sort((left, right) => left.order - right.order));
  scroller.style.cssText = `--track: ${width}px; --window: ${scroller.clientWidth}px`;
  fill("days", [...dayLabels()]);
  const groups = lanes.map((lane) => laneElement(lane, terms, open));
  fill("lanes", groups);
  scroller.onscroll = showSigns;
  scroller.scrollLeft = width;
  showSigns();
}

/** Unless `isInView`, the timeline stays where it is. */
export function select(mark: Mark | undefined, isInView: boolean): void {
  if (stop) Object.assign(stop, { ariaSelected: "false", tabIndex: -1 });
  stop = mark ? options.get(mark) : options.values().next().value;
  if (stop) Object.assign(stop, { ariaSelected: String(mark !== undefined), tabIndex: 0 });
  if (!mark || !isInView) return;
  stop?.closest(".lane")?.firstElementChild?.scrollIntoView({ block: "nearest" });
  const offset = placeOf(mark) - scroller.scrollLeft;
  if (offset < MARGIN || offset > room() - MARK_ROOM) scroller.scrollLeft += offset - room() * 0.7;
}

export function focus(): void {
  stop?.focus({ preventScroll: true });
}

/** A lane with no mark in sight says where they are. */
function showSigns(): void {
  const [left, right] = [scroller.scrollLeft, scroller.scrollLeft + room()];
  for (const [{ shown }, sign] of signs) {
    const earlier = shown.filter((mark) => placeOf(mark) < left).length;
    const later = shown.filter((mark) => placeOf(mark) > right).length;
    const sides = [earlier && `‹ ${amount(earlier, "earlier step")}`, later && `${amount(later, "later step")} ›`];
    const text = earlier + later === shown.length ? sides.filter(Boolean).join(" · ") : "";
    if (sign.textContent !== text) sign.textContent = text;
  }
}

function laneElement(lane: Lane, terms: readonly string[], open: (mark: Mark) => void): HTMLElement {
  const { branch, title, next, agents, shown } = lane;
  const tones = new Map(lane.remarks.flatMap(({ badge, tone }) => (badge ? [[badge, tone]] : [])));
  const badges = Array.from(tones, ([badge, tone]) => element("span", `badge ${tone}`, badge));
  const name = usersText("b", "name", branch);
  const age = [agents.join(", "), describeAge(lane.time, about.now)].filter(Boolean).join(" · ");
  const texts = [usersText("div", "objective", renderLine(title)), usersText("div", "next", renderLine(next))];
  for (const part of [name, ...badges, ...texts]) markMatches(part, terms);
  const words = texts.map(({ textContent }) => textContent).filter(Boolean);
  const label = element("div", "label", element("div", "row", name, badges, element("span", "age", age)), texts);
  Object.assign(label, { ariaHidden: "true", title: [branch, ...words].join("\n") });

  const span = placed("span", placeOf(shown[0]));
  span.style.width = `${placeOf(shown.at(-1)) - placeOf(shown[0])}px`;
  const sign = Object.assign(element("span", "sign"), { ariaHidden: "true" });
  signs.set(lane, sign);
  const track = element("div", "track", span, sign, shown.map(markElement));
  const group = element("div", `lane ${lane.standing}`, label, track);
  group.onclick = ({ target }) => open(shown.find((mark) => options.get(mark) === target) ?? (shown.at(-1) as Mark));
  return Object.assign(group, { role: "group", ariaLabel: [branch, ...tones.keys(), ...agents, ...words].join(", ") });
}

function markElement(mark: Mark): HTMLElement {
  const option = placed(`mark ${mark.kind}`, placeOf(mark));
  const title = /[*_`~[<]/.test(mark.title) ? renderLine(mark.title).textContent : mark.title;
  // Wording a date for each of 10,000 tooltips would hold up the first drawing.
  option.onpointerover = () => (option.title = `${moment(mark.time)}\n${title}`);
  option.ariaLabel = `${mark.kind}, ${describeAge(mark.time, about.now)}: ${title}`;
  options.set(mark, option);
  return Object.assign(option, { role: "option" });
}

/** Pauses shrink, and each mark is moved on until it is clear of the one before it in its lane. Returns the width. */
function layOut(marks: readonly Mark[]): number {
  const lastInLane = new Map<Lane, number>();
  let length = 0;
  places.clear();
  for (const [at, mark] of marks.entries()) {
    const pause = Math.max(0, mark.time - (marks[at - 1] ?? mark).time);
    length = Math.max(length + 5 * Math.log2(1 + pause / HOUR), (lastInLane.get(mark.lane) ?? -Infinity) + MARK_ROOM);
    lastInLane.set(mark.lane, length);
    places.set(mark, length);
  }
  const inner = Math.max(room() - 2 * MARGIN, Math.ceil(length));
  for (const [mark, offset] of places) places.set(mark, MARGIN + Math.round(inner * (length ? offset / length : 0.5)));
  return inner + 2 * MARGIN;
}

/** Each day has a label at its first mark that has room for one. */
function* dayLabels(): Generator<HTMLElement> {
  let [lastDay, lastPlace] = ["", -Infinity];
  for (const [{ time }, place] of places) {
    const date = new Date(time);
    if (date.toDateString() === lastDay || place - lastPlace < DAY_ROOM) continue;
    [lastDay, lastPlace] = [date.toDateString(), place];
    const isThisYear = date.getFullYear() === new Date(about.now).getFullYear();
    const form = isThisYear ? ({ month: "short", day: "numeric" } as const) : undefined;
    yield placed("day", place, date.toLocaleDateString(undefined, form));
  }
}

function placed(className: string, place: number, ...text: string[]): HTMLElement {
  const item = element("div", className, text);
  item.style.left = `${place}px`;
  return item;
}
