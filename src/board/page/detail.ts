import type { RecordHeader } from "../../base/results";
import { describeAge } from "../../base/time";
import type { BoardRow } from "../../ops/board/shapes";
import { changesOf } from "./changes";
import { index, laneOf, recordOf, type Mark } from "./data";
import { byId, element, fill } from "./dom";
import { renderNote } from "./markdown";
import { moment, whereabouts } from "./words";

const STATE_WORDS = {
  exact: "The branch is still at this note's commit",
  advanced: "The branch has advanced since this note",
  diverged: "The branch has diverged from this note's commit",
  unknown: "Git cannot tell how the branch relates to this note",
};

/** Shows a record. `neighbours` are the marks of its lane that the filter lets through. */
export function showDetail(mark: Mark, neighbours: readonly Mark[]): void {
  const { header, note, origin } = recordOf(mark);
  const { name, row } = laneOf(mark);
  const at = neighbours.indexOf(mark);
  byId("position").textContent = `${at + 1} of ${neighbours.length}`;
  // Not `disabled`, which would throw the focus off a button that has just reached the end.
  byId("older").ariaDisabled = String(at === 0);
  byId("newer").ariaDisabled = String(at === neighbours.length - 1);

  byId("title").textContent = mark.title || (mark.kind === "closing" ? "Done" : "Untitled note");
  const when = `${moment(mark.time)} (${describeAge(mark.time, index.now)})`;
  const facts = [when, header.agent ?? header.owner, header.head.slice(0, 7)].filter(Boolean);
  fill(byId("byline"), [element("b", "", name), ...facts.map((fact) => element("span", "", fact))]);
  const isCurrent = row?.status === "open" && row.handover?.id === mark.id;
  fill(byId("remarks"), isCurrent ? standing(row) : history(mark, origin));
  fill(byId("note"), [note.trim() === "" ? element("p", "hint", "No message.") : renderNote(note)]);

  const { view, added, removed } = changesOf(mark);
  fill(byId("changes"), [view]);
  fill(
    byId("tally"),
    added + removed > 0 ? [element("b", "added", `+${added}`), element("b", "removed", `−${removed}`)] : [],
  );
  fill(byId("header"), headerItems({ id: mark.id, origin, ...header }));
  byId("detail").scrollTop = 0;
}

function standing(row: BoardRow): HTMLElement[] {
  const items = [element("li", "", `${STATE_WORDS[row.git_state ?? "unknown"]}; ${whereabouts(row)}.`)];
  if (row.attention.includes("work_missing")) {
    items.push(element("li", "alert", "Work missing: changes that this note describes are no longer on the branch."));
  }
  for (const { branch, paths } of row.tasks.flatMap(({ overlaps }) => overlaps)) {
    items.push(element("li", "alert", `The task's scope overlaps that of ${branch} in ${paths.join(", ")}.`));
  }
  if (row.attention.includes("stale")) items.push(element("li", "warning", "Stale: check this note against the code."));
  return items;
}

function history({ kind }: Mark, origin: string): HTMLElement[] {
  const sentence = {
    note: "History: this is not an open note.",
    closing: "The work was marked as done here.",
    teammate: `From ${origin}.`,
    earlier: "Of an earlier branch that had this name.",
  }[kind];
  return [element("li", "", sentence)];
}

function headerItems(fields: RecordHeader & { id: string; origin: string }): HTMLElement[] {
  return Object.entries(fields).flatMap(([key, value]: [string, string | number | string[]]) => [
    element("dt", "", key),
    element("dd", "", Array.isArray(value) ? value.join("\n") || "none" : String(value)),
  ]);
}
