// Reads a note as list items, table rows and paragraphs, and tells which of them outlive it.
import { findHeadings, fold, readHeading, withoutClosingHashes, type Heading } from "./heading";
import { LineKind, scanNote, type Lines } from "./scan";
import { findSections, saysNothing, shownText } from "./sections";
import { isSettled, meansLasting, Vocabulary, type SectionRules } from "./vocabulary";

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
const TOP: Place = { heading: "", isLasting: false };

interface Place {
  /** The heading over it, after the lasting one that this stands under. */
  heading: string;
  isLasting: boolean;
}

export interface Item extends Place {
  /** As written, with what is nested in it. */
  text: string;
  /** Its own first paragraph, without markers. */
  lead: string;
  box?: "ticked" | "unticked";
}

interface ItemReader {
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
    read: (note) => readItems(scanNote(note).lines, vocabulary, isLasting),
  };
}

function readItems(lines: Lines, vocabulary: Vocabulary, isLasting: (heading: string) => boolean): Item[] {
  const headings = findHeadings(lines);
  // A heading over a required section is a title, whatever words it has.
  const titles = new Set<Heading>();
  for (const { headingLine } of findSections(lines, vocabulary)) {
    for (let above = headings.get(headingLine)?.parent; above; above = above.parent) titles.add(above);
  }
  const places = new Map<Heading | undefined, Place>();
  const items: Item[] = [];
  let [section, place] = [TOP, TOP];
  /** The item that further lines may belong to. */
  let open: { item: Item; indent: number; isListed: boolean; end: number } | undefined;
  let inLead = false;
  const extend = (last: NonNullable<typeof open>, line: number): void => {
    const whole = lines.whole(line);
    last.item.text += (line > last.end ? "\n\n" : "\n") + whole.slice(Math.min(last.indent, indentOf(whole))).trimEnd();
    last.end = line + 1;
  };
  for (let line = 0; line < lines.count && items.length < MAX_READ; line++) {
    const [heading, kind] = [headings.get(line), lines.kinds[line]];
    if (heading) {
      const { text, parent } = heading;
      place = section = placeUnder(places.get(parent) ?? TOP, text, !titles.has(heading) && isLasting(text));
      places.set(heading, place);
      // As in `Decision: use files`. A date says nothing.
      const content = place.isLasting ? (readHeading(text).at(-1)?.content ?? "") : "";
      if (/[^\s\d./:-]/.test(content))
        items.push({ isLasting: true, heading: text.split(/[:：]/)[0] ?? "", text: content, lead: content });
      open = undefined;
    } else if (kind === LineKind.Text) {
      const [whole, text] = [lines.whole(line), lines.text(line).trimEnd()];
      const indent = indentOf(whole);
      const isListed = LIST_MARKER.test(whole.slice(0, -lines.text(line).length).slice(-8)) || LOOSE_MARKER.test(text);
      const mark = CHECKBOX.exec(text.replace(LOOSE_MARKER, ""))?.[1];
      const box = mark === undefined ? undefined : mark.trim() === "" ? "unticked" : "ticked";
      const isRow = text.startsWith("|");
      if (isRow && (TABLE_RULE.test(text) || TABLE_RULE.test(lines.whole(line + 1)))) continue;
      const isLabel = !isListed && indent === 0 && LABEL.test(text) && !box;
      const goesOn = lines.kinds[line - 1] === LineKind.Text && !isListed && !isRow && !isLabel;
      if (open && !box && (goesOn || (open.isListed && indent > open.indent))) {
        inLead &&= goesOn;
        if (inLead) open.item.lead += ` ${shownText(text)}`;
        extend(open, line);
      } else if (isLabel && (!section.isLasting || isLasting(text) || introducesText(lines, line))) {
        const label = text.replace(/[*:：]/g, "");
        place = section.isLasting || isLasting(text) ? placeUnder(section, label, isLasting(text)) : section;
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
      if (!open.isListed || /^\s/.test(lines.whole(line))) extend(open, line);
      else open = undefined;
    }
  }
  return items;
}

/** What is under a lasting heading lasts, but for a word such as `Answered`. */
function placeUnder(above: Place, text: string, isLasting: boolean): Place {
  const own = text.slice(0, MAX_HEADING_LENGTH);
  if (!above.isLasting) return { heading: own, isLasting };
  const heading = `${above.heading} / ${own}`;
  return { heading, isLasting: isLasting || own.includes(" ") || !isSettled(heading) };
}

/** Without `We rejected:`, the items after it would say the opposite. */
function introducesText(lines: Lines, line: number): boolean {
  const next = lines.isBlank(line + 1) ? line + 2 : line + 1;
  return /[:：]/.test(lines.text(line).trimEnd().slice(-3)) && lines.kinds[next] === LineKind.Text;
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

// What outlives a note: a fold over a thread's notes, oldest first.

/** A sign or a point before a digit is part of the number. */
const PUNCTUATION = /[\s!"'()*;?[\\\]_`{|}~¡«»¿\u2010-\u2027\u3001-\u3011！（），．：；？]|[-.,:/](?!\d)/g;
const LINE_MARKERS = /^[ \t\xa0>]*(?:(?:[-+*•]|\d{1,9}[.)])[ \t\xa0]+)?(?:\[[ xX✓✔]?\]\s)?/gm;
const STRUCK = /~~([^~]+(?:~[^~]+)?)~~/g;
const REMARK = /\s[-–—(→]|[,;:.]\s|[（，：]/g;
const REASON = /(?<=\S{2})(?:,? (?:because|since)\b|\s[–—(]|\s-\s)/;
const REPLACED = /^~~[^~]+~~ +(?:(?:→|[-=]>) *)?(?=([\w`\u00c0-\u1fff\u3040-\ud7ff].*))/;
const WHY_STRUCK =
  /^(?:no longer|not? (?:more|needed|true|any)|dropped|removed|reverted|retired|wrong|done|outdated)\b/i;
/** Of one note. More is a log, not a list that anyone keeps. */
const MAX_ITEMS = 5000;
const MAX_REMARKS = 8;
const NONE =
  /^(?:none|nothing|no(?:ne)? (?:known|yet|so far)|nothing (?:yet|so far)|none (?:currently|at (?:present|this time)))\W*$/i;

export interface LastingItem {
  /** The id of the last note that listed it. */
  note: string;
  heading: string;
  /** As written. */
  text: string;
  /** It is an unticked checkbox. */
  unticked: boolean;
  /** Equal for two items that differ only in case, emphasis and punctuation. */
  key: string;
  /** The same for its first paragraph, where there is more. Striking that through retires the whole. */
  leadKey?: string;
  /** The newest note has it too, under any heading. */
  inNewest: boolean;
}

/** The lasting items after further notes, oldest first. */
export function carryOn(
  earlier: readonly LastingItem[],
  notes: Iterable<{ id: string; note: string }>,
  rules: SectionRules,
  mask = (note: string): string => note,
): LastingItem[] {
  const { mayMatter, read } = itemReader(rules);
  const carried = new Map(earlier.map((item) => [item.key, item]));
  let newest: { id: string; note: string } | undefined;
  for (newest of notes) {
    if (!mayMatter(newest.note)) continue;
    const items = read(mask(newest.note));
    const ticked = new Set(items.flatMap(tickedIn).slice(0, MAX_ITEMS).map(keyOf));
    const struck = new Set(items.flatMap(struckIn).slice(0, MAX_ITEMS).map(keyOf));
    for (const { key, leadKey = key, text } of ticked.size + struck.size > 0 ? carried.values() : []) {
      // People strike a decision through without its reason.
      const isStruck =
        struck.size > 0 && [key, leadKey, keyOf(text.split(REASON, 1)[0] ?? "")].some((one) => struck.has(one));
      if (isStruck || ticked.has(key) || ticked.has(leadKey)) carried.delete(key);
    }
    for (const { heading, text, lead, box } of items
      .filter(lasts)
      .slice(0, MAX_ITEMS)
      .map(revised)
      .filter(saysSomething)) {
      const [key, leadKey] = [keyOf(text), keyOf(lead)];
      const item = { note: newest.id, heading, text, unticked: box === "unticked", key, inNewest: true };
      carried.delete(key);
      carried.set(key, leadKey === key ? item : { ...item, leadKey });
    }
  }
  const items = [...carried.values()];
  if (!newest || items.every(({ note }) => note === newest.id)) return items;
  const present = new Set(
    read(mask(newest.note))
      .slice(0, MAX_ITEMS)
      .map(({ text }) => keyOf(text)),
  );
  return items.map((item) => ({ ...item, inNewest: item.note === newest.id || present.has(item.key) }));
}

/** The unticked items that the note before had, and that the newest neither repeats nor retires. */
export function droppedItems(before: readonly LastingItem[], after: readonly LastingItem[]): LastingItem[] {
  const had = new Set(before.filter(({ inNewest }) => inNewest).map(({ key }) => key));
  return after.filter(({ key, unticked, inNewest }) => unticked && !inNewest && had.has(key));
}

function lasts({ box, isLasting }: Item): boolean {
  return box === undefined ? isLasting : box === "unticked";
}

function saysSomething({ lead, text }: Item): boolean {
  // Struck through from its start, or after a label.
  if (/^[*_| ]*~~|^[^:~]{1,40}:[*_ ]*~~[^~]+~~\W*$/.test(lead)) return false;
  return text.includes("\n") || !(saysNothing(lead) || NONE.test(lead.replace(/^[*_(]+|_$/g, "")));
}

/** Of `~~Use Postgres~~ Use SQLite` the second half lasts. A remark such as `(fixed)` is no replacement. */
function revised(item: Item): Item {
  const [old = "", next = ""] = REPLACED.exec(item.lead) ?? [];
  if (old === "" || item.box || isSettled(next) || WHY_STRUCK.test(next)) return item;
  return { ...item, lead: item.lead.slice(old.length), text: item.text.replace(old, "") };
}

function struckIn({ lead, text }: Item): string[] {
  if (!text.includes("~~")) return [];
  const spans = Array.from(text.replace(/^ *(```|~~~)[^]*/m, "").matchAll(STRUCK), ([, span = ""]) => span);
  // As in `**Money**: ~~floats~~`, which may go on with `integers`.
  return spans.length > 0 && lead.includes("~~") ? [...spans, lead, lead.slice(0, lead.lastIndexOf("~~"))] : spans;
}

/** A ticked item may have gained a remark: `… (done on Monday)`. */
function tickedIn({ lead, text, box }: Item): string[] {
  if (box !== "ticked") return [];
  const remarks = [...lead.slice(0, 1000).matchAll(REMARK)].slice(0, MAX_REMARKS);
  return [text, lead, ...remarks.map(({ index }) => lead.slice(0, index))];
}

function keyOf(text: string): string {
  return fold(text.replace(LINE_MARKERS, "").replace(PUNCTUATION, ""));
}
