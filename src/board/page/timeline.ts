import { describeAge, parseTime } from "../../base/time";
import { layOutAxis } from "./axis";
import { index, type Lane, type Mark } from "./data";
import { byId, element, fill } from "./dom";
import { amount, badgesOf, moment, nextStep } from "./words";

const KIND_WORDS = { note: "", closing: "done, ", teammate: "a teammate's, ", earlier: "of an earlier branch, " };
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
  private chosen: Mark | undefined;

  /** `isOpening`: the user wants to read the note, and is not merely passing over it. */
  constructor(private readonly choose: (mark: Mark, isOpening: boolean) => void) {
    this.list.addEventListener("click", ({ target }) => {
      const hit = (target as Element).closest(".mark, .lane");
      const mark = hit ? this.targets.get(hit) : undefined;
      if (mark) this.choose(mark, true);
    });
    this.list.addEventListener("keydown", (event) => {
      const mark = event.altKey || event.ctrlKey || event.metaKey ? undefined : this.markAfterKey(event.key);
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

  draw(lanes: Lane[]): void {
    this.lanes = lanes;
    this.options.clear();
    this.chosen = undefined;
    const shown = new Set(lanes.flatMap(({ marks }) => marks));
    const room = this.scroller.clientWidth - this.labelWidth();
    const marks = index.marks.filter((mark) => shown.has(mark));
    const { width, places, days } = layOutAxis(marks, room, index.now);
    this.places = places;
    this.width = width;
    byId("sheet").style.setProperty("--track", `${width}px`);
    byId("sheet").style.setProperty("--window", `${this.scroller.clientWidth}px`);
    const ticks = days.map(({ place, label }) => placed(element("span", "day", label), place));
    fill(byId("axis"), [element("div", "label", "Branch"), fill(element("div", "track"), ticks)]);
    fill(
      this.list,
      lanes.map((lane) => this.laneElement(lane, width > room)),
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

  shows(mark: Mark): boolean {
    return this.options.has(mark);
  }

  select(mark: Mark): void {
    for (const [each, isChosen] of [
      [this.chosen, false],
      [mark, true],
    ] as const) {
      const option = each && this.options.get(each);
      if (!option) continue;
      option.ariaSelected = String(isChosen);
      option.tabIndex = isChosen ? 0 : -1;
      option.closest(".lane")?.classList.toggle("chosen", isChosen);
    }
    this.chosen = mark;
    this.reveal(mark);
  }

  focus(): void {
    if (this.chosen) this.options.get(this.chosen)?.focus({ preventScroll: true });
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
    return parseFloat(getComputedStyle(this.scroller).getPropertyValue("--label"));
  }

  private markAfterKey(key: string): Mark | undefined {
    const { chosen } = this;
    if (!chosen) return undefined;
    const marks = this.neighbours(chosen);
    const lanes = this.lanes.filter((lane) => lane.marks.length > 0);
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

  private laneElement(lane: Lane, isScrolling: boolean): HTMLElement {
    const { name, row, marks } = lane;
    const badges = badgesOf(row);
    const updatedAt = parseTime(row?.updated_at ?? "") ?? marks.at(-1)?.time;
    const age = updatedAt === undefined ? "" : describeAge(updatedAt, index.now);
    const label = element(
      "div",
      "label",
      element("div", "line", element("b", "name", name), element("span", "age", age)),
      element(
        "div",
        "line",
        ...badges.map(({ text, tone }) => element("span", `badge ${tone}`, text)),
        element("span", "next", nextStep(row)),
      ),
    );
    label.ariaHidden = "true";
    label.title = [name, nextStep(row), amount(marks.length, "record")].filter(Boolean).join("\n");

    const [first = 0, last = 0] = [marks[0], marks.at(-1)].map((mark) => mark && this.places.get(mark));
    const span = placed(element("div", "span"), first);
    span.style.width = `${last - first}px`;
    const track = fill(element("div", "track"), [span, ...marks.map((mark) => this.markElement(mark))]);
    if (isScrolling && marks.length > 0) track.prepend(this.tail(marks, last));
    const group = element("div", `lane ${row?.status === "open" ? "open" : "closed"}`, label, track);
    group.role = "group";
    group.ariaLabel = [name, ...badges.map(({ text }) => text), nextStep(row)].filter(Boolean).join(", ");
    const leading = leadingMark(lane);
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

/** The record that speaks for a lane: its newest may be a teammate's. */
export function leadingMark({ marks, row }: Lane): Mark | undefined {
  return marks.findLast(({ id }) => id === row?.handover?.id) ?? marks.at(-1);
}

function clamped<Item>(items: readonly Item[], at: number): Item | undefined {
  return items[Math.max(0, Math.min(items.length - 1, at))];
}

function placed(item: HTMLElement, place: number): HTMLElement {
  item.style.left = `${place}px`;
  return item;
}
