// Every action changes the view, the view goes into the address, and the page is drawn from the view alone.
import { addressOf, viewOfAddress, type View } from "./address";
import { findMark, index, isRecord, lanes, leadingMark, type Lane, type Mark } from "./data";
import { showAbsent, showDetail } from "./detail";
import { byId, element, fill } from "./dom";
import { filterLanes, termsOf } from "./filter";
import { Timeline } from "./timeline";
import { amount, moment, withCode } from "./words";

/** A run of one of these is a single step for Back. */
type Run = "typing" | "keys";

const TYPING_PAUSE_MILLISECONDS = 120;
const filter = byId("filter") as HTMLInputElement;
const detail = byId("detail");
/** As in narrow.css. There the note covers the timeline instead of standing beside it. */
const narrow = matchMedia("(max-width: 860px)");
let view = viewOfAddress(location.hash);
let lastRun: Run | undefined;
let drawn: { filter: string; lanes: Lane[] } | undefined;
let chosen: Mark | undefined;

const timeline = new Timeline(({ id }, isOpening) => {
  go({ id, isTimeline: narrow.matches && !isOpening }, isOpening ? undefined : "keys");
  if (isOpening && narrow.matches) detail.focus();
  else timeline.focus();
});

function go(change: Partial<View>, run?: Run): void {
  view = { ...view, ...change };
  const address = addressOf(view);
  if (address !== (location.hash || "#")) {
    history[run && run === lastRun ? "replaceState" : "pushState"](null, "", address);
    lastRun = run;
  }
  show();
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
  if (filter.value === view.filter) return;
  const shown = filterLanes(termsOf(filter.value));
  const mark = shown.some(({ marks }) => chosen && marks.includes(chosen)) ? chosen : shown.map(leadingMark)[0];
  go({ filter: filter.value, id: mark?.id ?? "", isTimeline: narrow.matches }, "typing");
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
  chosen = view.id === "" ? drawn.lanes.map(leadingMark)[0] : findMark(view.id);
  detail.hidden = !chosen && view.id === "";
  const isReading = narrow.matches && !view.isTimeline && !detail.hidden;
  document.body.classList.toggle("reading", isReading);
  for (const covered of [byId("top"), byId("overview")]) covered.inert = isReading;

  timeline.select(chosen);
  if (chosen) showDetail(chosen, timeline.neighbours(chosen), terms, view.isWritten);
  else showAbsent(view.id);
  // Until the user chooses, the first lane's record is shown, and that need not be the newest.
  if (view.id === "" && terms.length === 0) timeline.scrollToNewest();
  if (hadFocus) timeline.focus();
}

function report(shown: readonly Lane[], isFiltered: boolean): void {
  const records = shown.reduce((sum, { marks }) => sum + marks.filter(isRecord).length, 0);
  const branches = new Set(shown.map(({ branch }) => branch)).size;
  const counts = `${amount(records, "record")} on ${amount(branches, "branch", "branches")}`;
  byId("matches").textContent = isFiltered ? `${counts} found` : counts;
  byId("sheet").hidden = shown.length === 0;
  byId("empty").hidden = shown.length > 0;
  fill(
    byId("empty"),
    withCode(isFiltered ? "Nothing matches the filter." : "No notes yet. `majordomus handover` stores one."),
  );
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

const open = lanes.filter(({ isOpen }) => isOpen);
const needy = open.filter(({ remarks }) => remarks.some(({ tone }) => tone === "alert" || tone === "warning")).length;
document.title = `${index.project} · board`;
byId("project").textContent = index.project;
byId("summary").textContent = [
  `${open.length} open`,
  ...(needy > 0 ? [`${needy} ${needy === 1 ? "needs" : "need"} attention`] : []),
  `as of ${moment(index.now)}`,
].join(" · ");
if (index.leftOut !== "") byId("summary").after(element("p", "left-out", ...withCode(index.leftOut)));

let drawnWidth = innerWidth;
// A phone's keyboard and address bar change only the height, which needs no new layout.
addEventListener(
  "resize",
  afterPause(() => {
    if (innerWidth === drawnWidth) return;
    drawnWidth = innerWidth;
    drawn = undefined;
    show();
  }),
);
// Drawing anew waits for a pause, and until then a narrower window would cut off the newest marks.
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) timeline.scrollToNewest();
});
addEventListener("popstate", followAddress);
addEventListener("keydown", onKey);
filter.addEventListener("input", afterPause(applyFilter));
byId("back").addEventListener("click", backToTimeline);
byId("older").addEventListener("click", () => step(-1));
byId("newer").addEventListener("click", () => step(1));
byId("written").addEventListener("click", () =>
  go({ isWritten: !view.isWritten, id: chosen?.id ?? "", isTimeline: false }),
);
for (const part of ["lasting", "changes", "header"]) byId(`to-${part}`).addEventListener("click", () => jumpTo(part));
followAddress();
