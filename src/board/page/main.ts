// Every action changes the view, the view goes into the address, and the page is drawn from the view alone.
import { about, amount, byId, fill, findMark, lanes, moment, type Lane, type Mark } from "./data";
import { showAbsent, showDetail } from "./detail";
import { isFound, termsOf } from "./filter";
import { renderLine } from "./markdown";
import * as timeline from "./timeline";

/** The address holds all that is shown, so a reload, a bookmark and Back bring it again: `#ID&filter=TEXT&written`. */
interface View {
  /** Empty for the first lane's newest step. */
  id: string;
  filter: string;
  /** The note's text as it was written, and not formatted. */
  isWritten: boolean;
  /** On a narrow screen, where only one of them fits: the timeline, and not the note. */
  isTimeline: boolean;
}

/** A run of one of these is a single step for Back, until the user stops to read. */
type Run = "typing" | "erasing" | "keys";

const TYPING_PAUSE_MILLISECONDS = 120;
const READING_PAUSE_MILLISECONDS = 1500;
const [filter, detail] = [byId("filter") as HTMLInputElement, byId("detail")];
/** As in style.css. There the note covers the timeline instead of standing beside it. */
const narrow = matchMedia("(max-width: 860px)");
let view: View;
let lastRun: { kind: Run; until: number } | undefined;
let drawn: { filter: string; width: number } | undefined;
let shownLanes: Lane[] = [];
let chosen: Mark | undefined;
let typingTimer: number | undefined;

/** `continues` are the runs that this change is a part of. With none, Back returns to what is shown now. */
function go(change: Partial<View>, run?: Run, continues = [run]): void {
  const { id, filter, isWritten, isTimeline } = (view = { ...view, id: chosen?.id ?? "", ...change });
  const search = filter && `&${new URLSearchParams({ filter }).toString()}`;
  const address = `#${encodeURIComponent(id)}${search}${isWritten ? "&written" : ""}${isTimeline && id ? "&timeline" : ""}`;
  const isSameRun = lastRun && continues.includes(lastRun.kind) && performance.now() < lastRun.until;
  const isNew = address !== (location.hash || "#");
  if (isNew) history[isSameRun ? "replaceState" : "pushState"](null, "", address);
  show();
  if (isNew || !run) lastRun = run && { kind: run, until: performance.now() + READING_PAUSE_MILLISECONDS };
}

function followAddress(): void {
  const keys = new URLSearchParams(`id=${location.hash.slice(1)}`);
  const id = keys.get("id") ?? "";
  filter.value = keys.get("filter") ?? "";
  view = { id, filter: filter.value, isWritten: keys.has("written"), isTimeline: !id || keys.has("timeline") };
  lastRun = undefined;
  const mark = id ? findMark(id) : undefined;
  // An address that was edited by hand may name a step that its filter hides.
  if (mark && !isFound(mark, termsOf(view.filter))) location.replace(`#${id}`);
  else show();
}

function applyFilter(): void {
  const [before, text] = [view.filter, filter.value];
  if (text === before) return;
  drawLanes(text);
  const mark = chosen?.lane.shown.includes(chosen) ? chosen : shownLanes[0]?.shown.at(-1);
  const change = { filter: text, id: mark?.id ?? "", isTimeline: narrow.matches };
  // Erasing a search, or typing over it, begins the next one.
  if (before.startsWith(text)) go(change, "erasing");
  else go(change, "typing", text.startsWith(before) ? ["typing", "erasing"] : ["erasing"]);
}

function drawLanes(text: string): void {
  if (drawn?.filter === text && drawn.width === innerWidth) return;
  drawn = { filter: text, width: innerWidth };
  const terms = termsOf(text);
  for (const lane of lanes) lane.shown = lane.marks.filter((mark) => isFound(mark, terms));
  shownLanes = lanes.filter(({ shown }) => shown.length > 0);
  const kinds = lanes.flatMap(({ shown }) => shown.map(({ kind }) => kind));
  const notes = amount(kinds.filter((kind) => kind === "note").length, "note");
  const turns = kinds.filter((kind) => kind === "turn" || kind === "cut-off").length;
  const steps = turns > 0 ? `${notes} and ${amount(turns, "turn")}` : notes;
  fill("matches", `${steps} in ${amount(shownLanes.length, "thread")}${terms[0] ? " found" : ""}`);
  const nothing = terms[0] ? "Nothing matches the filter." : "No notes yet. `majordomus handover` stores one.";
  fill("empty", shownLanes[0] ? [] : renderLine(nothing));
  detail.hidden = byId("sheet").hidden = shownLanes.length === 0;
  timeline.draw(shownLanes, terms, open);
}

function show(): void {
  const hadFocus = byId("lanes").contains(document.activeElement);
  drawLanes(view.filter);
  chosen = view.id ? findMark(view.id) : shownLanes[0]?.shown.at(-1);
  detail.hidden = !chosen && !view.id;
  detail.className = chosen ? "" : "absent";
  byId("top").inert = byId("overview").inert = narrow.matches && !view.isTimeline && !detail.hidden;
  // Until the user chooses, the timeline shows the newest marks, and the first lane's need not be among them.
  timeline.select(chosen, view.id !== "");
  if (chosen) showDetail(chosen, termsOf(view.filter), view.isWritten);
  else showAbsent(view.id);
  if (hadFocus) timeline.focus();
}

function open(mark: Mark | undefined): void {
  if (mark) go({ id: mark.id, isTimeline: false });
  if (narrow.matches) detail.focus();
  else timeline.focus();
}

function backToTimeline(): void {
  if (narrow.matches) go({ isTimeline: true });
  timeline.focus();
}

/** The mark so many steps on in the chosen one's lane, or the newest so many lanes down. It stops at either end. */
function markAfter(steps: number, down = 0): Mark | undefined {
  const moved = <Item>(items: Item[], from: Item, by: number): Item =>
    items[Math.max(0, Math.min(items.length - 1, items.indexOf(from) + by))] ?? from;
  if (!chosen) return shownLanes[0]?.shown.at(-1);
  const lane = moved(shownLanes, chosen.lane, down);
  return lane === chosen.lane ? moved(lane.shown, chosen, steps) : lane.shown.at(-1);
}

const MOVES: Partial<Record<string, [steps: number, down: number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  PageUp: [0, -10],
  PageDown: [0, 10],
};

onkeydown = (event) => {
  const { key, target } = event;
  const isInLanes = byId("lanes").contains(target as Node);
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  if (target === filter) {
    if (key !== "Enter" && key !== "ArrowDown") return;
    applyFilter();
    timeline.focus();
  } else if (key === "/") {
    backToTimeline();
    filter.focus();
    filter.select();
  } else if (key === "Escape") backToTimeline();
  else if (isInLanes && MOVES[key]) go({ id: markAfter(...MOVES[key])?.id, isTimeline: narrow.matches }, "keys");
  else if (isInLanes && (key === "Enter" || key === " ")) {
    open(markAfter(0));
    detail.focus();
  } else return;
  event.preventDefault();
};
// A phone's keyboard and address bar change only the height, which needs no new layout.
onresize = () => {
  if (drawn?.width !== innerWidth) show();
};
onpopstate = followAddress;
filter.oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(applyFilter, TYPING_PAUSE_MILLISECONDS);
};
filter.onblur = () => (lastRun = undefined);
byId("back").onclick = backToTimeline;
byId("older").onclick = () => go({ id: markAfter(-1)?.id, isTimeline: false });
byId("newer").onclick = () => go({ id: markAfter(1)?.id, isTimeline: false });
byId("written").onclick = () => go({ isWritten: !view.isWritten, isTimeline: false });

const openLanes = lanes.filter(({ standing }) => standing !== "closed");
const needy = openLanes.filter(({ remarks }) => remarks.some(({ tone }) => /alert|warning/.test(tone))).length;
const attention = needy > 0 ? ` · ${needy} ${needy === 1 ? "needs" : "need"} attention` : "";
document.title = `${about.project} · board`;
fill("project", about.project);
fill("summary", `${openLanes.length} open${attention} · as of ${moment(about.now)}`);
fill("left-out", renderLine(about.leftOut));
followAddress();
