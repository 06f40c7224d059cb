import { describeAge } from "../../base/time";
import type { LaneData, RecordData, Remark } from "../page-data";
import { changesOf } from "./changes";
import { index, isRecord, laneOf, leadingMark, recordOf, type Mark } from "./data";
import { byId, element, fill, usersText } from "./dom";
import { markMatches, placesOfMatch } from "./filter";
import { renderNote } from "./markdown";
import { moment, withCode } from "./words";

/** Shows a mark. `neighbours` are the marks of its lane that the filter lets through. */
export function showDetail(mark: Mark, neighbours: readonly Mark[], terms: string[], isWritten: boolean): void {
  const { header, note } = recordOf(mark);
  const lane = laneOf(mark);
  const at = neighbours.indexOf(mark);
  byId("detail").classList.remove("absent");
  byId("position").textContent = `${at + 1} of ${neighbours.length}`;
  // Not `disabled`, which would throw the focus off a button that has just reached the end.
  byId("older").ariaDisabled = String(at === 0);
  byId("newer").ariaDisabled = String(at === neighbours.length - 1);

  fill(byId("title"), withCode(mark.title || (mark.kind === "closing" ? "Done" : "Untitled note")));
  const when = `${moment(mark.time)} (${describeAge(mark.time, index.now)})`;
  const facts = [when, header.agent ?? header.owner, header.head?.toString().slice(0, 7)].filter(Boolean);
  fill(byId("byline"), [usersText("b", "", lane.branch), ...facts.map((fact) => element("span", "", String(fact)))]);
  const isLeading = leadingMark(lane) === mark;
  const places = placesOfMatch(terms, lane, mark);
  const why: Remark[] = places.length > 0 ? [{ tone: "quiet", text: `The filter matches ${places.join(", ")}` }] : [];
  fill(
    byId("remarks"),
    [...history(mark, header, isLeading), ...(isLeading ? lane.remarks : []), ...why].map(remarkItem),
  );

  byId("written").ariaPressed = String(isWritten);
  byId("note-heading").textContent = { task: "Task", unrecorded: "What the hooks saw" }[mark.kind as string] ?? "Note";
  const text = isWritten ? element("pre", "", note) : renderNote(note);
  fill(byId("note"), [note.trim() === "" ? element("p", "hint", "No message.") : text]);
  showPart("lasting", isLeading ? lastingItems(lane.lasting) : []);
  const changes = isRecord(mark) ? changesOf(mark) : undefined;
  showPart("changes", changes ? [changes.view] : []);
  const { added = 0, removed = 0 } = changes ?? {};
  const tally = [element("b", "added", `+${added}`), element("b", "removed", `−${removed}`)];
  fill(byId("tally"), added + removed > 0 ? tally : []);
  showPart("header", headerItems(header));
  for (const part of ["title", "byline", "note", "header"]) markMatches(byId(part), terms);
  byId("detail").scrollTop = 0;
}

/** Another record in its place would be taken for the one that was asked for. */
export function showAbsent(id: string): void {
  byId("detail").classList.add("absent");
  byId("title").textContent = "That record is not on this page";
  fill(byId("byline"), [usersText("span", "", id)]);
  const text = "It may be newer than the page, too old to fit it, forgotten, or of another repository";
  fill(byId("remarks"), [remarkItem({ tone: "warning", text, command: "majordomus board --open --all" })]);
}

function showPart(part: string, children: HTMLElement[]): void {
  const section = fill(byId(part), children).parentElement as HTMLElement;
  section.hidden = byId(`to-${part}`).hidden = children.length === 0;
}

function remarkItem({ tone, text, command }: Remark): HTMLElement {
  const sentence = `${text.charAt(0).toUpperCase()}${text.slice(1)}`;
  return element("li", tone, sentence, command === undefined ? "" : element("code", "command", command));
}

function history(mark: Mark, { origin }: RecordData["header"], isLeading: boolean): Remark[] {
  const text = {
    note: isLeading ? "" : "History: its thread has a newer record",
    closing: "The work was marked as done here",
    teammate: `From ${String(origin)}`,
    earlier: "Of an earlier branch that had this name",
    task: "",
    unrecorded: "",
  }[mark.kind];
  return text === "" ? [] : [{ tone: "quiet", text }];
}

function lastingItems(items: LaneData["lasting"]): HTMLElement[] {
  return [...new Set(items.map(({ heading }) => heading))].flatMap((heading) => [
    usersText("h3", "", heading),
    ...items
      .filter((item) => item.heading === heading)
      .map(({ text, id }) => {
        const source = Object.assign(element("a", "source", id.slice(-16, -8)), { href: `#${id}`, title: "Its note" });
        return element("div", "item", renderNote(text), source);
      }),
  ]);
}

function headerItems(header: RecordData["header"]): HTMLElement[] {
  return Object.entries(header).flatMap(([key, value]) => [
    element("dt", "", key),
    element("dd", "", Array.isArray(value) ? value.join("\n") || "none" : String(value)),
  ]);
}
