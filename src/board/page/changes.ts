import { diffLines } from "diff";
import { laneOf, marksById, recordOf, type Mark } from "./data";
import { element, fill } from "./dom";
import { amount } from "./words";

export interface Changes {
  view: HTMLElement;
  added: number;
  removed: number;
}

const CONTEXT_LINES = 2;
const TIMEOUT_MILLISECONDS = 500;

/** What a note says that the one before it did not, and the other way round. */
export function changesOf(mark: Mark): Changes {
  if (mark.kind === "closing") return only("This record only says that the work is done.");
  const before = noteBefore(mark);
  if (before === "absent") return only("The note before this one is not on this page.");
  if (!before) return only("This is the first note of its thread.");
  const parts = diffLines(recordOf(before).note, recordOf(mark).note, { timeout: TIMEOUT_MILLISECONDS });
  if (!parts) return only("The two notes differ too much to compare.");

  const changes = { view: element("div", "diff"), added: 0, removed: 0 };
  const lines = parts.flatMap(({ value, added, removed, count }, at) => {
    const texts = value.replace(/\n$/, "").split("\n");
    if (!added && !removed) return unchanged(texts, at > 0, at < parts.length - 1);
    changes[added ? "added" : "removed"] += count;
    return [element(added ? "ins" : "del", "", texts.map((text) => `${added ? "+" : "−"} ${text}`).join("\n"))];
  });
  fill(changes.view, lines);
  return changes.added + changes.removed > 0 ? changes : only("The text is the same as in the note before.");
}

function only(sentence: string): Changes {
  return { view: element("p", "hint", sentence), added: 0, removed: 0 };
}

/** Only within its lane: `previous` may name a note of other work, such as an earlier branch of the same name. */
function noteBefore(mark: Mark): Mark | "absent" | undefined {
  const { previous, origin } = recordOf(mark).header;
  const { marks } = laneOf(mark);
  const named = typeof previous === "string" ? (marksById.get(previous) ?? "absent") : undefined;
  const isOfSameWork = (other: Mark): boolean =>
    other.lane === mark.lane && other.kind !== "closing" && (other.kind === "earlier") === (mark.kind === "earlier");
  if (named === "absent" || (named && isOfSameWork(named))) return named;
  // A closing record has no note to compare with, and the shell tool names no `previous`.
  const isOfSameWriter = (other: Mark): boolean => mark.kind !== "teammate" || recordOf(other).header.origin === origin;
  return marks.slice(0, marks.indexOf(mark)).findLast((other) => other.kind === mark.kind && isOfSameWriter(other));
}

function unchanged(texts: string[], followsChange: boolean, precedesChange: boolean): HTMLElement[] {
  const block = (some: string[]): HTMLElement[] =>
    some.length > 0 ? [element("div", "", some.map((text) => `  ${text}`).join("\n"))] : [];
  const [head, tail] = [followsChange ? CONTEXT_LINES : 0, precedesChange ? CONTEXT_LINES : 0];
  const skipped = texts.length - head - tail;
  if (skipped < 2) return block(texts);
  const gap = element("div", "gap", amount(skipped, "unchanged line"));
  return [...block(texts.slice(0, head)), gap, ...block(texts.slice(texts.length - tail))];
}
