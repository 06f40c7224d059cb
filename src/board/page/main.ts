// Joins the filter, the timeline and the chosen note, and keeps the focus where the user expects it.
import { filterLanes, index, lanes, marksById, type Lane, type Mark } from "./data";
import { showDetail } from "./detail";
import { byId } from "./dom";
import { leadingMark, Timeline } from "./timeline";
import { amount, moment } from "./words";

const TYPING_PAUSE_MILLISECONDS = 120;
const filter = byId("filter") as HTMLInputElement;
const detail = byId("detail");
/** As in narrow.css. There the note covers the timeline instead of standing beside it. */
const narrow = matchMedia("(max-width: 860px)");
let chosen: Mark | undefined;
let drawnQuery = "";
/** Until the user chooses a record. The first lane's is shown meanwhile, and need not be the newest. */
let isAtNewest = true;

const timeline = new Timeline((mark, isOpening) => {
  choose(mark);
  if (isOpening && narrow.matches) read();
  else timeline.focus();
});

function choose(mark: Mark): void {
  isAtNewest = false;
  show(mark);
  history.replaceState(null, "", `#${encodeURIComponent(mark.id)}`);
}

function show(mark: Mark): void {
  chosen = mark;
  timeline.select(mark);
  showDetail(mark, timeline.neighbours(mark));
}

function setReading(isReading: boolean): void {
  document.body.classList.toggle("reading", isReading);
  for (const covered of [byId("top"), byId("overview")]) covered.inert = isReading;
}

function read(): void {
  setReading(narrow.matches);
  detail.focus();
}

function backToTimeline(): void {
  setReading(false);
  timeline.focus();
}

function draw(): void {
  const hadFocus = byId("lanes").contains(document.activeElement);
  drawnQuery = filter.value;
  const shown = filterLanes(drawnQuery);
  const first = shown.map(leadingMark).find(Boolean);
  detail.hidden = !first;
  timeline.draw(shown);
  report(shown);
  const mark = chosen && timeline.shows(chosen) ? chosen : first;
  if (mark) show(mark);
  if (isAtNewest && drawnQuery.trim() === "") timeline.scrollToNewest();
  if (hadFocus) timeline.focus();
}

function report(shown: readonly Lane[]): void {
  const records = shown.reduce((sum, { marks }) => sum + marks.length, 0);
  const isFiltered = drawnQuery.trim() !== "";
  const counts = `${amount(records, "record")} on ${amount(shown.length, "branch", "branches")}`;
  byId("matches").textContent = isFiltered ? `${counts} found` : counts;
  byId("sheet").hidden = shown.length === 0;
  byId("empty").hidden = shown.length > 0;
  byId("empty").textContent = isFiltered
    ? "Nothing matches the filter."
    : "No notes yet. `majordomus handover` stores one.";
}

function step(by: number): void {
  const marks = chosen ? timeline.neighbours(chosen) : [];
  const mark = chosen && marks[marks.indexOf(chosen) + by];
  if (mark) choose(mark);
}

/** A long note pushes what follows it out of sight. */
function jumpTo(part: string): void {
  const section = byId(part).parentElement as HTMLDetailsElement;
  section.open = true;
  section.querySelector("summary")?.focus({ preventScroll: true });
  section.scrollIntoView();
}

function followAddress(): void {
  const mark = [...marksById.values()].find(({ id }) => `#${encodeURIComponent(id)}` === location.hash);
  if (mark && !timeline.shows(mark)) filter.value = "";
  chosen = mark ?? chosen;
  isAtNewest &&= !mark;
  draw();
}

function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  if (target === filter) {
    if (key !== "Enter" && key !== "ArrowDown") return;
    if (filter.value !== drawnQuery) draw();
    timeline.focus();
  } else if (key === "/") {
    setReading(false);
    filter.focus();
    filter.select();
  } else if (key === "Escape") backToTimeline();
  else if ((key === "Enter" || key === " ") && byId("lanes").contains(target as Node)) read();
  else return;
  event.preventDefault();
}

function afterPause(action: () => void): () => void {
  let timer: number | undefined;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE_MILLISECONDS);
  };
}

const open = lanes.filter(({ row }) => row?.status === "open");
const needy = open.filter(({ row }) => row?.attention.length).length;
document.title = `${index.project} · board`;
byId("project").textContent = index.project;
byId("summary").textContent = [
  `${open.length} open`,
  ...(needy > 0 ? [`${needy} ${needy === 1 ? "needs" : "need"} attention`] : []),
  `as of ${moment(index.now)}`,
].join(" · ");

let drawnWidth = innerWidth;
// A phone's keyboard and address bar change only the height, which needs no new layout.
addEventListener(
  "resize",
  afterPause(() => {
    if (innerWidth !== drawnWidth) draw();
    drawnWidth = innerWidth;
  }),
);
// Drawing anew waits for a pause, and until then a narrower window would cut off the newest marks.
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) timeline.scrollToNewest();
});
addEventListener("hashchange", followAddress);
addEventListener("keydown", onKey);
narrow.addEventListener("change", () => setReading(false));
filter.addEventListener(
  "input",
  afterPause(() => {
    if (filter.value !== drawnQuery) draw();
  }),
);
byId("back").addEventListener("click", backToTimeline);
byId("older").addEventListener("click", () => step(-1));
byId("newer").addEventListener("click", () => step(1));
for (const part of ["changes", "header"]) byId(`to-${part}`).addEventListener("click", () => jumpTo(part));
followAddress();
