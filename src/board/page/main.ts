// Every action changes the view, the view goes into the address, and the page is drawn from the view alone.
import type { LaneData, MarkData } from "../page-data";
import { amount, byId, element, fill, findMark, index, moment } from "./data";
import { showAbsent, showDetail } from "./detail";
import { filterLanes, termsOf } from "./filter";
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
const filter = byId("filter") as HTMLInputElement;
const detail = byId("detail");
/** As in style.css. There the note covers the timeline instead of standing beside it. */
const narrow = matchMedia("(max-width: 860px)");
let view = viewOfAddress(location.hash);
let lastRun: { kind: Run; until: number } | undefined;
let drawn: { filter: string; lanes: LaneData[] } | undefined;
let chosen: MarkData | undefined;

timeline.listen(({ id }, isOpening) => {
  go({ id, isTimeline: narrow.matches && !isOpening }, isOpening ? undefined : "keys");
  if (isOpening && narrow.matches) detail.focus();
  else timeline.focus();
});

function viewOfAddress(hash: string): View {
  const [id = "", ...rest] = hash.slice(1).split("&");
  const keys = new URLSearchParams(rest.join("&"));
  return {
    // Unlike decodeURIComponent, this takes a stray "%".
    id: new URLSearchParams(`id=${id}`).get("id") ?? "",
    filter: keys.get("filter") ?? "",
    isWritten: keys.has("written"),
    isTimeline: id === "" || keys.has("timeline"),
  };
}

function addressOf({ id, filter, isWritten, isTimeline }: View): string {
  const search = filter === "" ? "" : `&${new URLSearchParams({ filter }).toString()}`;
  return `#${encodeURIComponent(id)}${search}${isWritten ? "&written" : ""}${isTimeline && id ? "&timeline" : ""}`;
}

/** `continues` are the runs that this change is a part of. With none, Back returns to what is shown now. */
function go(change: Partial<View>, run?: Run, continues: Run[] = run ? [run] : []): void {
  view = { ...view, ...change };
  const address = addressOf(view);
  const isSameRun = lastRun && continues.includes(lastRun.kind) && performance.now() < lastRun.until;
  const isNew = address !== (location.hash || "#");
  if (isNew) history[isSameRun ? "replaceState" : "pushState"](null, "", address);
  show();
  if (isNew || !run) lastRun = run && { kind: run, until: performance.now() + READING_PAUSE_MILLISECONDS };
}

function followAddress(): void {
  view = viewOfAddress(location.hash);
  lastRun = undefined;
  const mark = view.id === "" ? undefined : findMark(view.id);
  // An address that was edited by hand may name a record that its filter hides.
  if (mark && !filterLanes(termsOf(view.filter)).some(({ marks }) => marks.includes(mark))) {
    view.filter = "";
    history.replaceState(null, "", addressOf(view));
  }
  filter.value = view.filter;
  show();
}

function applyFilter(): void {
  const [before, text] = [view.filter, filter.value];
  if (text === before) return;
  const shown = filterLanes(termsOf(text));
  const mark = shown.some(({ marks }) => chosen && marks.includes(chosen)) ? chosen : shown[0]?.marks.at(-1);
  const change = { filter: text, id: mark?.id ?? "", isTimeline: narrow.matches };
  // Erasing a search, or typing over it, begins the next one.
  if (before.startsWith(text)) go(change, "erasing");
  else go(change, "typing", text.startsWith(before) ? ["typing", "erasing"] : ["erasing"]);
}

function show(): void {
  const hadFocus = byId("lanes").contains(document.activeElement);
  const terms = termsOf(view.filter);
  if (drawn?.filter !== view.filter) {
    drawn = { filter: view.filter, lanes: filterLanes(terms) };
    detail.hidden = drawn.lanes.length === 0;
    timeline.draw(drawn.lanes, terms);
    report(drawn.lanes, terms.length > 0);
  }
  chosen = view.id === "" ? drawn.lanes[0]?.marks.at(-1) : findMark(view.id);
  detail.hidden = !chosen && view.id === "";
  const isReading = narrow.matches && !view.isTimeline && !detail.hidden;
  document.body.classList.toggle("reading", isReading);
  for (const covered of [byId("top"), byId("overview")]) covered.inert = isReading;

  timeline.select(chosen);
  if (chosen) showDetail(chosen, timeline.neighbours(chosen), terms, view.isWritten);
  else showAbsent(view.id);
  // Until the user chooses, the first lane's step is shown, and that need not be the newest.
  if (view.id === "" && terms.length === 0) timeline.scrollToNewest();
  if (hadFocus) timeline.focus();
}

function report(shown: readonly LaneData[], isFiltered: boolean): void {
  const kinds = shown.flatMap(({ marks }) => marks.map(({ kind }) => kind));
  const notes = kinds.filter((kind) => kind === "note").length;
  const turns = kinds.filter((kind) => kind === "turn" || kind === "cut-off").length;
  const counts = `${amount(notes, "note")}${turns > 0 ? ` and ${amount(turns, "turn")}` : ""} in ${amount(shown.length, "thread")}`;
  byId("matches").textContent = isFiltered ? `${counts} found` : counts;
  byId("sheet").hidden = shown.length === 0;
  byId("empty").hidden = shown.length > 0;
  const nothing = isFiltered ? "Nothing matches the filter." : "No notes yet. `majordomus handover` stores one.";
  fill(byId("empty"), renderLine(nothing));
}

function backToTimeline(): void {
  if (narrow.matches) go({ isTimeline: true, id: chosen?.id ?? "" });
  timeline.focus();
}

function step(by: number): void {
  const marks = chosen ? timeline.neighbours(chosen) : [];
  const mark = chosen && marks[marks.indexOf(chosen) + by];
  if (mark) go({ id: mark.id, isTimeline: false });
}

/** A long note pushes what follows it out of sight. */
function jumpTo(part: string): void {
  const section = byId(part).parentElement as HTMLDetailsElement;
  section.open = true;
  section.querySelector("summary")?.focus({ preventScroll: true });
  section.scrollIntoView();
}

function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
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
  else if ((key === "Enter" || key === " ") && byId("lanes").contains(target as Node)) {
    const mark = timeline.markOf(target as Element);
    if (mark) go({ id: mark.id, isTimeline: false });
    detail.focus();
  } else return;
  event.preventDefault();
}

function afterPause(action: () => void): () => void {
  let timer: number | undefined;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE_MILLISECONDS);
  };
}

const open = index.lanes.filter(({ standing }) => standing !== "closed");
const needy = open.filter(({ remarks }) => remarks.some(({ tone }) => tone === "alert" || tone === "warning")).length;
document.title = `${index.project} · board`;
byId("project").textContent = index.project;
const attention = needy > 0 ? ` · ${needy} ${needy === 1 ? "needs" : "need"} attention` : "";
byId("summary").textContent = `${open.length} open${attention} · as of ${moment(index.now)}`;
if (index.leftOut !== "") byId("summary").after(element("p", "left-out", ...renderLine(index.leftOut)));

let drawnWidth = innerWidth;
const drawAnew = afterPause(() => {
  drawn = undefined;
  show();
});
addEventListener("resize", () => {
  // A phone's keyboard and address bar change only the height, which needs no new layout.
  if (innerWidth === drawnWidth) return;
  drawnWidth = innerWidth;
  // Drawing anew waits for a pause, and until then a narrower window would cut off the newest marks.
  timeline.scrollToNewest();
  drawAnew();
});
addEventListener("popstate", followAddress);
addEventListener("keydown", onKey);
filter.addEventListener("input", afterPause(applyFilter));
filter.addEventListener("blur", () => (lastRun = undefined));
byId("back").addEventListener("click", backToTimeline);
byId("older").addEventListener("click", () => step(-1));
byId("newer").addEventListener("click", () => step(1));
const toggleWritten = (): void => go({ isWritten: !view.isWritten, id: chosen?.id ?? "", isTimeline: false });
byId("written").addEventListener("click", toggleWritten);
for (const part of ["lasting", "changes", "header"]) byId(`to-${part}`).addEventListener("click", () => jumpTo(part));
followAddress();
