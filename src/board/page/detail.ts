// The chosen step, beside the timeline.
import { diffLines } from "diff";
import { describeAge } from "../../base/time";
import type { ItemData, LaneData, MarkData, Remark, Source, StepData } from "../page-data";
import { amount, byId, element, fill, findMark, index, laneOf, moment, stepOf, usersText } from "./data";
import { markMatches, placesOfMatch, SEARCHED_KEYS } from "./filter";
import { renderLine, renderNote } from "./markdown";

const DIFF_MILLISECONDS = 500;
const HEADINGS = { note: "Note", done: "Done", turn: "Turn", "cut-off": "Turn that was cut off", task: "Task" };

/** `neighbours` are the marks of its lane that the filter lets through. */
export function showDetail(mark: MarkData, neighbours: readonly MarkData[], terms: string[], isWritten: boolean): void {
  const step = stepOf(mark);
  const { header, by, prompt, text } = step;
  const lane = laneOf(mark);
  const at = neighbours.indexOf(mark);
  byId("detail").classList.remove("absent");
  byId("position").textContent = `${at + 1} of ${neighbours.length}`;
  // Not `disabled`, which would throw the focus off a button that has just reached the end.
  byId("older").ariaDisabled = String(at === 0);
  byId("newer").ariaDisabled = String(at === neighbours.length - 1);

  fill(byId("title"), renderLine(mark.title || HEADINGS[mark.kind]));
  const when = `${moment(mark.time)} (${describeAge(mark.time, index.now)})`;
  const facts = [when, by, header.head?.toString().slice(0, 7)].map((fact) => (fact ? element("span", "", fact) : ""));
  fill(byId("byline"), [usersText("b", "", lane.branch), ...facts]);
  const later = lane.marks.length - 1 - lane.marks.indexOf(mark);
  const history = element("li", "", `History: its thread has ${amount(later, "later step")}`);
  const places = terms.length > 0 ? placesOfMatch(terms, lane, mark).join(", ") : "";
  const why = places && element("li", "", `The filter matches ${places}`);
  fill(byId("remarks"), [...(later > 0 ? [history] : lane.remarks.map(remarkItem)), why]);

  byId("written").ariaPressed = String(isWritten);
  byId("note-heading").textContent = HEADINGS[mark.kind];
  const body = text.trim() === "" ? hint("None is kept.") : isWritten ? element("pre", "", text) : renderNote(text);
  const asked = prompt ? element("p", "prompt", prompt) : hint("None is kept.");
  const lead = prompt === undefined ? [] : [element("h3", "", "Prompt"), asked, element("h3", "", "Last reply")];
  fill(byId("note"), [...lead, body]);
  const inForce = lane.lasting.filter((item) => !item.retired);
  showPart("lasting", itemList(inForce));
  const added = lane.lasting.filter((item) => item.added[0] === mark.id);
  const retired = lane.lasting.filter((item) => item.retired?.[0] === mark.id);
  const changes = [...itemList(added, "added", "Added to "), ...itemList(retired, "retired", "Retired from ")];
  showPart("changes", mark.kind === "note" ? [...changes, textChanges(step, lane)] : []);
  const tally = [element("b", "added", `+${added.length}`), element("b", "retired", `−${retired.length}`)];
  fill(byId("tally"), changes.length > 0 ? tally : []);
  showPart("header", Object.entries(header).flatMap(headerItem));

  for (const part of document.querySelectorAll("#title, #note, .searched")) markMatches(part, terms);
  byId("detail").scrollTop = 0;
  byId("note").querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

/** Another step in its place would be taken for the one that was asked for. */
export function showAbsent(id: string): void {
  byId("detail").classList.add("absent");
  byId("title").textContent = "That step is not on this page";
  fill(byId("byline"), [usersText("span", "", id)]);
  const text = "It may be newer than the page, too old to fit it, expired, forgotten, or of another repository";
  fill(byId("remarks"), [remarkItem({ tone: "warning", text, command: "majordomus board --open --all" })]);
}

function showPart(part: string, children: HTMLElement[]): void {
  const section = fill(byId(part), children).parentElement as HTMLElement;
  section.hidden = byId(`to-${part}`).hidden = children.length === 0;
}

function hint(text: string): HTMLElement {
  return element("p", "hint", text);
}

function remarkItem({ tone, text, command }: Remark): HTMLElement {
  const sentence = `${text.charAt(0).toUpperCase()}${text.slice(1)}`;
  return element("li", tone, sentence, command === undefined ? "" : element("code", "command", command));
}

/** Under their headings, each with a way to the notes that added and retired it. */
function itemList(items: readonly ItemData[], className = "", lead = ""): HTMLElement[] {
  const link = (verb: string, source: Source | undefined): HTMLElement | string =>
    source ? Object.assign(element("a", "source", `${verb} ${moment(source[1])}`), { href: `#${source[0]}` }) : "";
  return [...new Set(items.map(({ heading }) => heading))].flatMap((heading) => [
    usersText("h3", "", lead, ...renderLine(heading || "the note")),
    ...items
      .filter((item) => item.heading === heading)
      .map(({ text, added, retired }) =>
        element("div", `item ${className}`, renderNote(text), link("added", added), link("retired", retired)),
      ),
  ]);
}

/** The lines that differ from the note before. A lasting item is not among them: leaving one out does not retire it. */
function textChanges({ text, before }: StepData, { lasting }: LaneData): HTMLElement {
  const earlier = before === undefined ? undefined : findMark(before);
  if (!earlier)
    return hint(before ? "The note before this one is not on this page." : "This is the first note of its thread.");
  const parts = diffLines(`${stepOf(earlier).text.trimEnd()}\n`, `${text.trimEnd()}\n`, { timeout: DIFF_MILLISECONDS });
  if (!parts) return hint("The two notes differ too much to compare.");
  const ofItems = new Set(
    lasting.flatMap((item) => (item.written ?? item.text).replaceAll("~~", "").split(/\s*\n\s*/)),
  );
  const lines: HTMLElement[] = [];
  let heading: string | undefined;
  for (const { value, added, removed } of parts) {
    for (const line of value.split("\n")) {
      if (/^#+ /.test(line)) heading = line.replace(/^#+ /, "");
      else if ((added || removed) && !/^[-|: ]*$/.test(line) && !ofItems.has(line.trim().replaceAll("~~", ""))) {
        if (heading !== undefined) lines.push(element("div", "section", heading));
        lines.push(element(added ? "ins" : "del", "", `${added ? "+" : "−"} ${line}`));
        heading = undefined;
      }
    }
  }
  return lines.length > 0 ? fill(element("div", "diff"), lines) : hint("No other line differs from the note before.");
}

function headerItem([key, value]: [string, StepData["header"][string]]): HTMLElement[] {
  const text = Array.isArray(value) ? value.join("\n") || "–" : String(value);
  return [element("dt", "", key), element("dd", SEARCHED_KEYS.includes(key) ? "searched" : "", text)];
}
