// Reads a note as list items, table rows and paragraphs, and tells which of them stand under a lasting heading.
import { readHeading } from "./heading";
import { scanNote, withoutClosingHashes, type Heading, type Line } from "./scan";
import { outlineOf } from "./sections";
import { isSettled, type Vocabulary } from "./vocabulary";

/** `•` is what word processors make of a list, and Markdown takes for text. */
const LIST_MARKER = /^[\s>]*(?:[-+*•]|\d{1,9}[.)])\s/;
const CHECKBOX = /^(?:[-+*•\d.)]{1,10}\s+)?\[([\sxX✓✔]?)\]\s/;
const TABLE_RULE = /^\|?[ :]*-[-|: ]*$/;
/** A line such as `**Decisions**` or `Gotchas:`, which people use as a heading. */
const LABEL = /^(?:\*\*[^*]{1,60}\*\*[:：]?|[^.:：]{1,60}[:：])$/;
/** A checkbox, a strike, the end of a label, a heading's underline, or an indented heading. */
const MAY_MATTER = /\[.?\]|~~|[-=:：*][ \t\r]*\n|(?:^|\n) {1,3}#/;
/** Reading stops after so many items, which only a note of very short lines has. */
const MAX_ITEMS = 50_000;
const TOP: Place = { heading: "", isLasting: false };

interface Place {
  /** The heading over it, after the lasting one that this stands under. */
  heading: string;
  isLasting: boolean;
}

export interface Item extends Place {
  /** As written, with what is nested in it. */
  text: string;
  /** What stands in its checkbox, if it has one; "" when that is unticked. */
  tick?: string;
  /** Of a table's row: the row that names the columns. */
  columns?: string;
}

/** Most of a note neither lasts nor retires anything, and telling so is far cheaper than reading it. */
export function partThatMatters(note: string, { isLasting }: Vocabulary): string {
  const first = [...note.matchAll(/(?:^|\n)(#{1,6})[ \t](.*)/g)].find(([, , text = ""]) =>
    isLasting(withoutClosingHashes(text.trim())),
  );
  const before = note.slice(0, first && first.index + 1);
  if (MAY_MATTER.test(before)) return note;
  if (!first) return "";
  // Code or a comment may hide the heading, and one with others under it may be a title.
  const part = note.slice(first.index);
  return /```|<!--/.test(before) || part.includes(`\n${first[1] ?? ""}#`) ? note : part;
}

export function readItems(note: string, vocabulary: Vocabulary): Item[] {
  const { isLasting } = vocabulary;
  const scan = scanNote(note);
  const { lines } = scan;
  const headings = new Map(scan.headings.map((heading) => [heading.line, heading]));
  // A heading over a required section is a title, whatever words it has.
  const mayHaveTitle = scan.headings.some(({ parent }) => parent && isLasting(parent.text));
  const titles = new Set<Heading>();
  for (const { heading } of mayHaveTitle ? outlineOf(scan, vocabulary).sections : [])
    for (let above = heading.parent; above; above = above.parent) titles.add(above);
  const placeOf = (heading: Heading | undefined): Place =>
    heading ? placeUnder(placeOf(heading.parent), heading.text, !titles.has(heading) && isLasting(heading.text)) : TOP;
  const items: Item[] = [];
  let [section, place] = [TOP, TOP];
  /** The item that further lines may belong to. */
  let open: { item: Item; indent: number; isListed: boolean } | undefined;
  let columns: string | undefined;
  for (const [index, { kind, raw, text }] of lines.entries()) {
    if (items.length >= MAX_ITEMS) break;
    const heading = headings.get(index);
    if (heading) {
      place = section = placeOf(heading);
      // As in `Decision: use files`. A date says nothing.
      const content = place.isLasting && /[:：]/.test(text) ? (readHeading(heading.text).at(-1)?.content ?? "") : "";
      if (/[^\s\d./:-]/.test(content))
        items.push({ isLasting: true, heading: text.split(/[:：]/)[0] ?? "", text: content });
      open = undefined;
    }
    if (heading || kind === "empty" || kind === "rule" || text === "") continue;
    const [previous, next] = [lines[index - 1], lines[index + 1]];
    const indent = raw.length - raw.trimStart().length;
    const isListed = LIST_MARKER.test(raw);
    const tick = CHECKBOX.exec(text)?.[1]?.trim();
    const isRow = text.startsWith("|");
    const isLabel = !isListed && indent === 0 && tick === undefined && LABEL.test(text);
    const goesOn = previous?.kind === "text" && !isListed && !isRow && !isLabel;
    const isNested = open?.isListed && indent > open.indent;
    const isMoreText = kind === "text" && tick === undefined && (goesOn || isNested);
    // Code belongs to the paragraph that introduces it, or to the list item that it is indented under.
    const isOwnCode = kind !== "text" && (!open?.isListed || indent > 0);
    if (!isRow || previous?.kind !== "text") columns = undefined;
    if (open && (isMoreText || isOwnCode)) {
      open.item.text += (previous?.raw.trim() ? "\n" : "\n\n") + raw.slice(Math.min(open.indent, indent)).trimEnd();
    } else if (kind !== "text") {
      open = undefined;
    } else if (isRow && (TABLE_RULE.test(text) || (TABLE_RULE.test(next?.text ?? "") && !columns))) {
      columns ??= text.slice(0, 1000);
    } else if (isLabel && (!section.isLasting || isLasting(text) || introducesText(lines, index))) {
      const label = text.replace(/[*:：]/g, "");
      place = section.isLasting || isLasting(text) ? placeUnder(section, label, isLasting(text)) : section;
      open = undefined;
    } else {
      // A label holds for the list or the paragraph right under it.
      if (open && !isListed && !isRow) place = section;
      const item = { ...place, text: raw.trim(), tick, columns };
      items.push(item);
      open = { item, indent, isListed };
    }
  }
  return items;
}

/** What is under a lasting heading lasts, but for a word such as `Answered`. */
function placeUnder(above: Place, text: string, isLasting: boolean): Place {
  const own = text.slice(0, 100);
  if (!above.isLasting) return { heading: own, isLasting };
  const heading = `${above.heading} / ${own}`;
  return { heading, isLasting: isLasting || own.includes(" ") || !isSettled(heading) };
}

/** Without `We rejected:`, the items after it would say the opposite. */
function introducesText(lines: readonly Line[], label: number): boolean {
  const next = lines.slice(label + 1, label + 3).find(({ raw }) => raw.trim() !== "");
  return /[:：]\**$/.test(lines[label]?.text ?? "") && next?.kind === "text";
}
