// The chosen step, beside the timeline.
import { diffLines } from "diff";
import { describeAge } from "../../base/time";
import type { ItemData, Remark, Source } from "../page-data";
import { about, amount, byId, element, fill, moment, usersText, type Mark } from "./data";
import { markMatches, placesOf, SEARCHED_KEYS } from "./filter";
import { renderLine, renderNote } from "./markdown";

const HEADINGS = { note: "Note", done: "Done", turn: "Turn", "cut-off": "Turn that was cut off", task: "Task" };

const hint = (text: string): HTMLElement => element("p", "hint", text);

export function showDetail(mark: Mark, terms: string[], isWritten: boolean): void {
  const { id, kind, time, lane, header, by, prompt, text } = mark;
  const at = lane.shown.indexOf(mark) + 1;
  fill("position", `${at} of ${lane.shown.length}`);
  // Not `disabled`, which would throw the focus off a button that has just reached the end.
  byId("older").ariaDisabled = String(at === 1);
  byId("newer").ariaDisabled = String(at === lane.shown.length);
  byId("written").ariaPressed = String(isWritten);

  fill("title", renderLine(mark.title || HEADINGS[kind]));
  const facts = [`${moment(time)} (${describeAge(time, about.now)})`, by, header.head?.toString().slice(0, 7)];
  const spans = facts.flatMap((fact) => (fact ? element("span", "", fact) : []));
  fill("byline", usersText("b", "", lane.branch), spans);
  const later = lane.marks.length - 1 - lane.marks.indexOf(mark);
  const history = element("li", "quiet", `History: its thread has ${amount(later, "later step")}`);
  const places = [...new Set(terms.flatMap((term) => placesOf(term, mark)))].join(", ");
  const why = places && element("li", "quiet", `The filter matches ${places}`);
  fill("remarks", later > 0 ? history : lane.remarks.map(remarkItem), why);

  fill("note-heading", HEADINGS[kind]);
  const body = isWritten ? element("pre", "", text) : renderNote(text);
  const asked = prompt ? element("p", "prompt", prompt) : hint("None is kept.");
  const lead = prompt === undefined ? [] : [element("h3", "", "Prompt"), asked, element("h3", "", "Last reply")];
  fill("note", lead, text.trim() ? body : hint("None is kept."));
  fill("lasting", itemList(lane.lasting.filter((item) => !item.retired)));
  const added = lane.lasting.filter((item) => item.added[0] === id);
  const retired = lane.lasting.filter((item) => item.retired?.[0] === id);
  const changes = [...itemList(added, "added", "Added to "), ...itemList(retired, "retired", "Retired from ")];
  fill("changes", changes, kind === "note" ? textChanges(mark) : []);
  fill("tally", changes.length > 0 ? `+${added.length} −${retired.length}` : []);
  const entries = Object.entries(header).flatMap(([key, value]) => [
    element("dt", "", key),
    element("dd", SEARCHED_KEYS.includes(key) ? "searched" : "", [value].flat().join("\n") || "–"),
  ]);
  fill("header", entries);

  for (const part of document.querySelectorAll("#title, #note, .searched")) markMatches(part, terms);
  byId("detail").scrollTop = 0;
  byId("note").querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

/** Another step in its place would be taken for the one that was asked for. */
export function showAbsent(id: string): void {
  fill("title", "That step is not on this page");
  fill("byline", usersText("span", "", id));
  const text = "It may be newer than the page, too old to fit it, expired, forgotten, or of another repository";
  fill("remarks", remarkItem({ tone: "warning", text, command: "majordomus board --open --all" }));
}

function remarkItem({ tone, text, command }: Remark): HTMLElement {
  return element("li", tone, text.charAt(0).toUpperCase() + text.slice(1), command ? element("code", "", command) : []);
}

/** Under their headings, each with a way to the notes that added and retired it. */
function itemList(items: readonly ItemData[], className = "", lead = ""): HTMLElement[] {
  const link = (verb: string, source: Source | undefined): HTMLElement | [] =>
    source ? Object.assign(element("a", "", `${verb} ${moment(source[1])}`), { href: `#${source[0]}` }) : [];
  const itemElement = ({ text, added, retired }: ItemData): HTMLElement =>
    element("div", `item ${className}`, renderNote(text), link("added", added), link("retired", retired));
  return [...new Set(items.map(({ heading }) => heading))].flatMap((heading) => [
    usersText("h3", "", [lead, renderLine(heading || "the note")]),
    ...items.filter((item) => item.heading === heading).map(itemElement),
  ]);
}

/** The lines that differ from the note before. A lasting item is not among them: leaving one out does not retire it. */
function textChanges({ text, lane, position, isFirstNote }: Mark): HTMLElement {
  const earlier = lane.marks.findLast((mark) => mark.kind === "note" && mark.position < position);
  if (!earlier) return hint(isFirstNote ? "This is the first note of its thread." : "Older notes are left out.");
  const parts = diffLines(`${earlier.text.trimEnd()}\n`, `${text.trimEnd()}\n`, { timeout: 500 });
  if (!parts) return hint("The two notes differ too much to compare.");
  const ofItems = new Set(lane.lasting.flatMap(({ written }) => written.replaceAll("~~", "").split(/\s*\n\s*/)));
  const lines: HTMLElement[] = [];
  let heading: HTMLElement[] = [];
  for (const { value, added, removed } of parts) {
    for (const line of value.split("\n")) {
      if (/^#+ /.test(line)) heading = [element("b", "", line.replace(/^#+ /, ""))];
      else if ((added || removed) && !/^[-|: ]*$/.test(line) && !ofItems.has(line.trim().replaceAll("~~", "")))
        lines.push(...heading.splice(0), element(added ? "ins" : "del", "", `${added ? "+" : "−"} ${line}`));
    }
  }
  return lines.length > 0 ? element("div", "diff", lines) : hint("No other line differs from the note before.");
}
