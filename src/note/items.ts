// Reads a note as list items, table rows and paragraphs, and tells which of them outlive it.
import { shownText } from "./content";
import { findHeadings, readHeading, withoutClosingHashes, type Heading } from "./heading";
import { meansLasting } from "./lasting-headings";
import { LineKind, type Lines } from "./lines";
import { findSections } from "./outline";
import type { SectionRules } from "./rules";
import { scanNote } from "./scan";
import { Vocabulary } from "./vocabulary";

const LIST_MARKER = /(?:[-+*]|\d[.)])[ \t]+$/;
/** What word processors make of a list, and Markdown takes for text. */
const LOOSE_MARKER = /^(?:[-+*•]|\d{1,9}[.)])\s+/;
const CHECKBOX = /^\[([\sxX✓✔]?)\](?=\s)/;
const TABLE_RULE = /^\|?[ :]*-[-|: ]*$/;
/** A line such as `**Decisions**` or `Gotchas:`, which people use as a heading. */
const LABEL = /^(?:\*\*[^*]{1,60}\*\*[:：]?|[^.:：]{1,60}[:：])$/;
/** A checkbox, a strike, the end of a label, or a heading's underline. */
const MAY_MATTER = /\[.?\]|~~|[-=:：*]\s*?$/m;
const HASH_HEADING = /^ {0,3}#{1,6}[ \t].*/gm;
/** Only a note of very short lines has more. */
const MAX_READ = 50_000;
const MAX_HEADING_LENGTH = 100;

export interface Item {
  /** The heading over it, after the lasting one that this stands under. */
  heading: string;
  /** As written, with what is nested in it. */
  text: string;
  /** Its own first paragraph, without markers. */
  lead: string;
  box: "ticked" | "unticked" | undefined;
  isUnderLastingHeading: boolean;
}

interface Place {
  heading: string;
  isUnderLastingHeading: boolean;
}

export interface ItemReader {
  /** False for a note that has nothing that lasts or retires, as most have not. Far cheaper than reading it. */
  mayMatter: (note: string) => boolean;
  read: (note: string) => Item[];
}

export function itemReader(rules: SectionRules): ItemReader {
  const [isLasting, vocabulary] = [meansLasting(rules), new Vocabulary(rules)];
  return {
    mayMatter: (note) =>
      MAY_MATTER.test(note) ||
      (note.match(HASH_HEADING) ?? []).some((line) =>
        isLasting(withoutClosingHashes(line.replace(/^ *#+/, "").trim())),
      ),
    read: (note) => {
      const { lines } = scanNote(note);
      const headings = findHeadings(lines);
      return readItems(lines, headings, placesOf(lines, headings, vocabulary, isLasting), isLasting);
    },
  };
}

function readItems(
  lines: Lines,
  headings: ReadonlyMap<number, Heading>,
  places: ReadonlyMap<Heading, Place>,
  isLasting: (heading: string) => boolean,
): Item[] {
  const items: Item[] = [];
  let section: Place = { heading: "", isUnderLastingHeading: false };
  let place = section;
  /** The item that further lines may belong to. */
  let open: { item: Item; indent: number; isListed: boolean; end: number } | undefined;
  let inLead = false;
  for (let line = 0; line < lines.count && items.length < MAX_READ; line++) {
    const heading = headings.get(line);
    const kind = lines.kinds[line];
    const followsText = lines.kinds[line - 1] === LineKind.Text;
    if (heading) {
      place = section = places.get(heading) ?? section;
      const content = place.isUnderLastingHeading ? (readHeading(heading.text).at(-1)?.content ?? "") : "";
      if (content !== "")
        items.push({
          ...place,
          heading: heading.text.split(/[:：]/)[0] ?? "",
          text: content,
          lead: content,
          box: undefined,
        });
      open = undefined;
    } else if (kind === LineKind.Text) {
      const [whole, text] = [lines.whole(line), lines.text(line).trimEnd()];
      const indent = whole.length - whole.trimStart().length;
      const isListed =
        LIST_MARKER.test(
          lines.source.slice(Math.max(lines.start(line), (lines.textStarts[line] ?? 0) - 8), lines.textStarts[line]),
        ) || LOOSE_MARKER.test(text);
      const mark = CHECKBOX.exec(text.replace(LOOSE_MARKER, ""))?.[1];
      const box = mark === undefined ? undefined : mark.trim() === "" ? "unticked" : "ticked";
      const isRow = text.startsWith("|");
      if (isRow && (TABLE_RULE.test(text) || TABLE_RULE.test(lines.whole(line + 1)))) continue;
      const isLabel = !isListed && indent === 0 && LABEL.test(text) && !box;
      const goesOn = followsText && !isListed && !isRow && !isLabel;
      if (open && !box && (goesOn || (open.isListed && indent > open.indent))) {
        inLead &&= goesOn;
        if (inLead) open.item.lead += ` ${shownText(text)}`;
        extend(lines, open, line);
      } else if (isLabel && (isLasting(text) || !section.isUnderLastingHeading)) {
        place = isLasting(text) ? { heading: text.replace(/[*:：]/g, ""), isUnderLastingHeading: true } : section;
        open = undefined;
      } else {
        // A label holds for the list or the paragraph right under it.
        if (open && !isListed && !isRow) place = section;
        const item: Item = { ...place, text: whole.trim(), lead: shownText(text), box };
        items.push(item);
        [open, inLead] = [{ item, indent, isListed, end: line + 1 }, true];
      }
    } else if (open && kind !== LineKind.Empty && kind !== LineKind.Rule && !lines.isBlank(line)) {
      // Code belongs to the paragraph that introduces it, or to the list item that it is indented under.
      if (!open.isListed || /^\s/.test(lines.whole(line))) extend(lines, open, line);
      else open = undefined;
    }
  }
  return items;
}

function extend(lines: Lines, open: { item: Item; indent: number; end: number }, line: number): void {
  const whole = lines.whole(line);
  const indent = Math.min(open.indent, whole.length - whole.trimStart().length);
  open.item.text += `${line > open.end ? "\n\n" : "\n"}${whole.slice(indent).trimEnd()}`;
  open.end = line + 1;
}

function placesOf(
  lines: Lines,
  headings: ReadonlyMap<number, Heading>,
  vocabulary: Vocabulary,
  isLasting: (heading: string) => boolean,
): Map<Heading, Place> {
  // A heading over a required section is a title, whatever words it has.
  const titles = new Set<Heading>();
  for (const { headingLine } of findSections(lines, vocabulary)) {
    for (let above = headings.get(headingLine)?.parent; above; above = above.parent) titles.add(above);
  }
  const places = new Map<Heading, Place>();
  for (const heading of headings.values()) {
    const above = heading.parent && places.get(heading.parent);
    const own = heading.text.slice(0, MAX_HEADING_LENGTH);
    const isUnderLastingHeading =
      above?.isUnderLastingHeading === true || (!titles.has(heading) && isLasting(heading.text));
    places.set(heading, {
      heading: above?.isUnderLastingHeading ? `${above.heading} / ${own}` : own,
      isUnderLastingHeading,
    });
  }
  return places;
}
