import { describeAge } from "../../base/time";
import { layOutAxis } from "./axis";
import { index, leadingMark, type Lane, type Mark } from "./data";
import { byId, element, fill, usersText } from "./dom";
import { markMatches } from "./filter";
import { amount, moment, withCode } from "./words";

const KIND_WORDS = {
  note: "",
  closing: "done, ",
  teammate: "a teammate's, ",
  earlier: "of an earlier branch, ",
  task: "a task, ",
  unrecorded: "unrecorded work, ",
};
const PAGE_OF_LANES = 10;
const EDGE = 40;
const TAIL_ROOM = 240;

/** The lanes and their marks: a listbox with one stop for the Tab key, in which the choice follows the arrows. */
export class Timeline {
  private readonly scroller = byId("scroller");
  private readonly list = byId("lanes");
  private readonly options = new Map<Mark, HTMLElement>();
  private readonly targets = new WeakMap<Element, Mark>();
  private places = new Map<Mark, number>();
  private width = 0;
  private lanes: Lane[] = [];
  /** The chosen mark, or with none chosen the one that the Tab key reaches. */
  private stop: Mark | undefined;

  /** `isOpening`: the user wants to read the note, and is not merely passing over it. */
  constructor(private readonly choose: (mark: Mark, isOpening: boolean) => void) {
    this.list.addEventListener("click", ({ target }) => {
      const mark = this.markOf(target as Element);
      if (mark) this.choose(mark, true);
    });
    this.list.addEventListener("keydown", (event) => {
      const mark = event.altKey || event.ctrlKey || event.metaKey ? undefined : this.markAfterKey(event);
      if (!mark) return;
      event.preventDefault();
      this.choose(mark, false);
    });
    // Wording a date for each of 10,000 tooltips would hold up the first drawing.
    this.list.addEventListener("pointerover", ({ target }) => {
      const mark = target instanceof HTMLElement && target.matches(".mark") && this.targets.get(target);
      if (mark) target.title = `${moment(mark.time)}\n${mark.title}`;
    });
  }

  draw(lanes: Lane[], terms: readonly string[]): void {
    this.lanes = lanes;
    this.options.clear();
    this.stop = undefined;
    const shown = new Set(lanes.flatMap(({ marks }) => marks));
    const room = this.scroller.clientWidth - this.labelWidth();
    const marks = index.marks.filter((mark) => shown.has(mark));
    const { width, places, days } = layOutAxis(marks, room, index.now);
    this.places = places;
    this.width = width;
    byId("sheet").style.setProperty("--track", `${width}px`);
    byId("sheet").style.setProperty("--window", `${this.scroller.clientWidth}px`);
    const ticks = days.map(({ place, label }) => placed(element("span", "day", label), place));
    fill(byId("axis"), [element("div", "label", "Work"), fill(element("div", "track"), ticks)]);
    fill(
      this.list,
      lanes.map((lane) => this.laneElement(lane, width > room, terms)),
    );
    this.scrollToNewest();
  }

  scrollToNewest(): void {
    this.scroller.scrollLeft = this.scroller.scrollWidth;
  }

  /** The marks that are drawn in the lane of this one. */
  neighbours(mark: Mark): Mark[] {
    return this.lanes.find(({ marks }) => marks[0]?.lane === mark.lane)?.marks ?? [];
  }

  markOf(target: Element): Mark | undefined {
    return this.targets.get(target.closest(".mark, .lane") ?? target);
  }

  select(mark: Mark | undefined): void {
    const stop = mark ?? this.lanes.map(leadingMark)[0];
    for (const each of [this.stop, stop]) {
      const option = each && this.options.get(each);
      if (!option) continue;
      option.ariaSelected = String(each === mark);
      option.tabIndex = each === stop ? 0 : -1;
      option.closest(".lane")?.classList.toggle("chosen", each === mark);
    }
    this.stop = stop;
    if (mark) this.reveal(mark);
  }

  focus(): void {
    if (this.stop) this.options.get(this.stop)?.focus({ preventScroll: true });
  }

  private reveal(mark: Mark): void {
    const { scroller } = this;
    this.options.get(mark)?.closest(".lane")?.querySelector(".label")?.scrollIntoView({ block: "nearest" });
    const room = scroller.clientWidth - this.labelWidth();
    const place = this.places.get(mark) ?? 0;
    const offset = place - scroller.scrollLeft;
    if (offset < EDGE || offset > room - EDGE / 2) scroller.scrollLeft = place - room * 0.7;
  }

  /** On a narrow screen the labels stand above the tracks and take none of their width. */
  private labelWidth(): number {
    return parseFloat(getComputedStyle(this.scroller).scrollPaddingLeft);
  }

  private markAfterKey({ key }: KeyboardEvent): Mark | undefined {
    const { stop: chosen, lanes } = this;
    if (!chosen) return undefined;
    const marks = this.neighbours(chosen);
    const along = (step: number): Mark | undefined => clamped(marks, marks.indexOf(chosen) + step);
    const across = (step: number): Mark | undefined => {
      const lane = clamped(lanes, lanes.findIndex((each) => each.marks === marks) + step);
      return lane?.marks === marks ? chosen : lane && leadingMark(lane);
    };
    const moves: Record<string, (() => Mark | undefined) | undefined> = {
      ArrowLeft: () => along(-1),
      ArrowRight: () => along(1),
      Home: () => marks[0],
      End: () => marks.at(-1),
      ArrowUp: () => across(-1),
      ArrowDown: () => across(1),
      PageUp: () => across(-PAGE_OF_LANES),
      PageDown: () => across(PAGE_OF_LANES),
    };
    return moves[key]?.();
  }

  private laneElement(lane: Lane, isScrolling: boolean, terms: readonly string[]): HTMLElement {
    const { branch, objective, next, marks } = lane;
    const leading = leadingMark(lane);
    const badges = new Map(lane.remarks.flatMap(({ badge, tone }) => (badge ? [[badge, tone]] : [])));
    const label = element(
      "div",
      "label",
      element(
        "div",
        "line",
        usersText("b", "name", branch),
        ...Array.from(badges, ([badge, tone]) => element("span", `badge ${tone}`, badge)),
        element("span", "age", leading ? describeAge(leading.time, index.now) : ""),
      ),
      usersText("div", "objective", ...withCode(objective)),
      usersText("div", "next", ...withCode(next)),
    );
    for (const part of label.querySelectorAll(".name, .badge, .objective, .next")) markMatches(part, terms);
    label.ariaHidden = "true";
    label.title = [branch, objective, next].filter(Boolean).join("\n");

    const [first = 0, last = 0] = [marks[0], marks.at(-1)].map((mark) => mark && this.places.get(mark));
    const span = placed(element("div", "span"), first);
    span.style.width = `${last - first}px`;
    const track = fill(element("div", "track"), [span, ...marks.map((mark) => this.markElement(mark))]);
    if (isScrolling) track.prepend(this.tail(marks, last));
    const group = element("div", `lane ${lane.isOpen ? "open" : "closed"}`, label, track);
    group.role = "group";
    group.ariaLabel = [branch, ...badges.keys(), objective, next].filter(Boolean).join(", ");
    if (leading) this.targets.set(group, leading);
    return group;
  }

  /** Says where a lane's marks are, for when they have scrolled out of sight. */
  private tail(marks: readonly Mark[], lastPlace: number): HTMLElement | string {
    if (this.width - lastPlace < TAIL_ROOM) return "";
    const tail = placed(element("div", "tail", element("span", "", `‹ ${amount(marks.length, "record")}`)), lastPlace);
    tail.ariaHidden = "true";
    return tail;
  }

  private markElement(mark: Mark): HTMLElement {
    const option = placed(element("div", `mark ${mark.kind}`), this.places.get(mark) ?? 0);
    option.role = "option";
    option.ariaSelected = "false";
    option.ariaLabel = `${KIND_WORDS[mark.kind]}${describeAge(mark.time, index.now)}: ${mark.title}`;
    this.options.set(mark, option);
    this.targets.set(option, mark);
    return option;
  }
}

function clamped<Item>(items: readonly Item[], at: number): Item | undefined {
  return items[Math.max(0, Math.min(items.length - 1, at))];
}

function placed(item: HTMLElement, place: number): HTMLElement {
  item.style.left = `${place}px`;
  return item;
}
