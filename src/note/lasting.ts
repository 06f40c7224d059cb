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

interface Item extends Place {
  /** As written, with what is nested in it. */
  text: string;
  /** Its own first paragraph, without markers. */
  lead: string;
  box?: "ticked" | "unticked";
  /** Of a table's row: the row that names the columns. */
  columns?: string;
}

interface ItemRules {
  vocabulary: Vocabulary;
  isLasting: (heading: string) => boolean;
  mask?: Mask;
}

function readItems(note: string, { vocabulary, isLasting, mask }: ItemRules): Item[] {
  const { lines } = scanNote(mask?.(note) ?? note);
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
  let columns: string | undefined;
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
      if (lines.kinds[line - 1] !== LineKind.Text || !isRow) columns = undefined;
      const namesColumns = isRow && columns === undefined && TABLE_RULE.test(lines.text(line + 1));
      if (namesColumns) columns = text.slice(0, MAX_WORDING);
      if (namesColumns || (isRow && TABLE_RULE.test(text))) continue;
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
        const item: Item = { ...place, text: whole.trim(), lead: shownText(text), box, columns };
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

/** A sign or a point before a digit is part of the number. */
const PUNCTUATION = /[\s!"'()*;?[\\\]_`{|}~¡«»¿\u2010-\u2027\u3001-\u3011！（），．：；？]|[-.,:/](?!\d)/g;
const LINE_MARKERS = /^[ \t\xa0>]*(?:(?:[-+*•]|\d{1,9}[.)])[ \t\xa0]+)?(?:\[[ xX✓✔]?\]\s)?/gm;
const STRUCK = /~~([^~]+(?:~[^~]+)?)~~/g;
const REMARK = /\s[-–—(→]|[,;:.]\s|[（，：]/g;
const REASON = /(?<=\S{2})(?:,? (?:because|since)\b|\s[–—(]|\s-\s)/;
const REPLACED = /(?<=^[*_| ]{0,6})~~[^~]+~~ +(?:(?:→|[-=]>) *)?(?=([\w`\u00c0-\u1fff\u3040-\ud7ff].*))/;
const WHY_STRUCK =
  /^(?:no longer|not? (?:more|needed|true|any)|dropped|removed|reverted|retired|wrong|done|outdated)\b/i;
/** Of one note. More is a log, not a list that anyone keeps. */
const MAX_ITEMS = 5000;
const MAX_REMARKS = 8;
// Each partly struck item is held against every carried one, so their number and length have bounds.
const MAX_REVISED = 100;
const MAX_COMPARED = 1000;
const MAX_WORDING = 1000;
const MAX_PARTS = 17;
const NONE =
  /^(?:none|nothing|no(?:ne)? (?:known|yet|so far)|nothing (?:yet|so far)|none (?:currently|at (?:present|this time)))\W*$/i;

export interface LastingItem {
  /** The id of the last note that listed it. */
  note: string;
  heading: string;
  /** As written. */
  text: string;
  /** Of a table's row: the row that names the columns. */
  columns?: string;
  /** It is an unticked checkbox. */
  unticked: boolean;
  /** Equal for two items that differ only in case, emphasis, punctuation and struck words. */
  key: string;
  /** The same for its first paragraph, where there is more. Striking that through retires the whole. */
  leadKey?: string;
  /** The newest note has it too, under any heading. */
  inNewest: boolean;
}

type Mask = (note: string) => string;
type Notes = Iterable<{ id: string; note: string }>;

/** The lasting items after further notes, oldest first. */
export function carryOn(known: readonly LastingItem[], notes: Notes, rules: SectionRules, mask?: Mask): LastingItem[] {
  const itemRules = { vocabulary: new Vocabulary(rules), isLasting: meansLasting(rules), mask };
  const carried = new Map(known.map((item) => [item.key, item]));
  let newest: { id: string; note: string } | undefined;
  for (newest of notes) applyNote(carried, newest.id, newest.note, itemRules);
  const items = [...carried.values()];
  if (!newest || items.every(({ note }) => note === newest.id)) return items;
  const listed = readItems(newest.note, itemRules).slice(0, MAX_ITEMS);
  const present = new Set(listed.map(({ text }) => keyOf(text)));
  return items.map((item) => ({ ...item, inNewest: item.note === newest.id || present.has(item.key) }));
}

export interface LastingChange {
  id: string;
  added: LastingItem[];
  retired: LastingItem[];
}

/** What each of a thread's notes, oldest first, changed. An item that it merely repeats or leaves out is in neither. */
export function lastingChanges(notes: Notes, rules: SectionRules, mask?: Mask): LastingChange[] {
  const itemRules = { vocabulary: new Vocabulary(rules), isLasting: meansLasting(rules), mask };
  const carried = new Map<string, LastingItem>();
  return Array.from(notes, ({ id, note }) => applyNote(carried, id, note, itemRules));
}

/** An item's Markdown for showing by itself. A table's row becomes `Column: cell; Column: cell`. */
export function itemText({ text, columns = "" }: LastingItem): string {
  if (!text.startsWith("|")) return text;
  const [names = [], cells = []] = [columns, text].map((row) => row.split(/(?<!\\)\|/).map((cell) => cell.trim()));
  const named = cells.map((cell, index) => (cell && names[index] ? `${names[index]}: ${cell}` : cell));
  return named.filter(Boolean).join("; ").replaceAll("\\|", "|");
}

/** Most of a note neither lasts nor retires anything, and telling so is far cheaper than reading it. */
function partThatMatters(note: string, { isLasting }: ItemRules): string {
  const first = [...note.matchAll(HASH_HEADING)].find(([line]) =>
    isLasting(withoutClosingHashes(line.replace(/^ *#+/, "").trim())),
  );
  const before = note.slice(0, first?.index);
  if (MAY_MATTER.test(before) || (first && /```|~~~|<|^ {1,3}#/m.test(before))) return note;
  // The headings before it say what it stands under.
  return first ? [...(before.match(HASH_HEADING) ?? []), note.slice(first.index)].join("\n") : "";
}

function applyNote(carried: Map<string, LastingItem>, id: string, note: string, rules: ItemRules): LastingChange {
  const part = partThatMatters(note, rules);
  const items = part === "" ? [] : readItems(part, rules);
  const retired = retiredBy(items, carried);
  const added: LastingItem[] = [];
  const lasting = items.filter(({ box, isLasting }) => (box === undefined ? isLasting : box === "unticked"));
  for (const { heading, text, lead, box, columns } of lasting.slice(0, MAX_ITEMS).map(revised).filter(saysSomething)) {
    const [key, leadKey] = [keyOf(text), keyOf(lead)];
    const item: LastingItem = { note: id, heading, text, columns, unticked: box === "unticked", key, inNewest: true };
    if (leadKey !== key) item.leadKey = leadKey;
    retired.delete(key);
    if (!carried.delete(key)) added.push(item);
    carried.set(key, item);
  }
  for (const key of retired.keys()) carried.delete(key);
  return { id, added, retired: [...retired.values()] };
}

/** The carried items that a note ticks, strikes or rewords. A new wording is marked to last in the old one's place. */
function retiredBy(items: readonly Item[], carried: ReadonlyMap<string, LastingItem>): Map<string, LastingItem> {
  const ticked = new Set(items.flatMap(tickedIn).slice(0, MAX_ITEMS).map(keyOf));
  const struck = new Set(items.flatMap(struckIn).slice(0, MAX_ITEMS).map(keyOf));
  const retired = new Map<string, LastingItem>();
  for (const item of ticked.size + struck.size > 0 ? carried.values() : []) {
    const { key, leadKey = key, text } = item;
    // People strike a decision through without its reason.
    const isStruck = [key, leadKey, keyOf(text.split(REASON, 1)[0] ?? "")].some((one) => struck.has(one));
    if (isStruck || ticked.has(key) || ticked.has(leadKey)) retired.set(key, item);
  }
  // A rewording that is already carried has done its work, and must not go on to a similar item.
  const isNew = (item: Item): boolean => struckIn(item).length > 0 && carried.get(keyOf(item.text))?.text !== item.text;
  const reworded = struck.size > 0 ? items.filter(isNew).slice(-MAX_REVISED) : [];
  const earlier = (reworded.length > 0 ? [...carried.values()].slice(-MAX_COMPARED) : []).map((item) => {
    const text = item.text.replace(STRUCK, "");
    const lead = text.split(/\n\s*(?:[-+*]\s|\d+[.)]\s|\n)/, 1)[0] ?? "";
    const starts = text.startsWith("|") ? text.split("|", MAX_PARTS) : lead.split(REASON, 1);
    return { item, wholes: [...new Set([text, lead])].map(wordsOf), starts: starts.map(wordsOf) };
  });
  for (const item of reworded) {
    const [parts, key] = [item.text.split(STRUCK, MAX_PARTS).map(wordsOf), keyOf(item.text)];
    const whole = earlier.filter((old) => old.wholes.some((words) => rewords(parts, words)));
    // The reason, or a row's later cells, may have changed too. The rest must then tell one item from all others.
    const cells = item.text.startsWith("|") ? item.text.slice(0, item.text.lastIndexOf("~~")).split("|").length : 1;
    const partly = earlier.filter((old) => parts[0] && rewords(parts, old.starts.slice(0, cells).join("")));
    for (const { item: old } of whole.length === 0 && partly.length === 1 ? partly : whole) {
      if (old.key === key || retired.has(old.key)) continue;
      retired.set(old.key, old);
      if (!item.isLasting && !old.unticked) Object.assign(item, { isLasting: true, heading: old.heading });
    }
  }
  return retired;
}

/** Whether `parts`, kept and struck by turns, are the `earlier` words with new ones beside a strike or at the end. */
function rewords(parts: readonly string[], earlier: string): boolean {
  let [rest, kept] = [earlier, parts[0] ?? ""];
  for (let index = 1; index < parts.length; index += 2) {
    const span = parts[index] ?? "";
    const at = rest.startsWith(kept + span) ? kept.length : rest.indexOf(span);
    // A span that the earlier wording lacks was struck by a note before it.
    if (span !== "" && at >= 0) {
      if (!(rest === earlier ? kept.startsWith(rest.slice(0, at)) : kept.includes(rest.slice(0, at)))) return false;
      [rest, kept] = [rest.slice(at + span.length), ""];
    }
    kept += parts[index + 1] ?? "";
  }
  return rest !== earlier && kept.includes(rest);
}

/** Each word between spaces of its own, so that `80` is not found in `8080`. */
function wordsOf(text: string): string {
  const plain = fold(text.slice(0, MAX_WORDING).replace(LINE_MARKERS, "").replace(PUNCTUATION, " "));
  return (plain.match(/[A-Z\xc0-\u1fff]+|\d+|\S/g) ?? []).map((word) => ` ${word} `).join("");
}

/** The unticked items that the note before had, and that the newest neither repeats nor retires. */
export function droppedItems(before: readonly LastingItem[], after: readonly LastingItem[]): LastingItem[] {
  const had = new Set(before.filter(({ inNewest }) => inNewest).map(({ key }) => key));
  return after.filter(({ key, unticked, inNewest }) => unticked && !inNewest && had.has(key));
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
  return { ...item, lead: item.lead.replace(old, ""), text: item.text.replace(old, "") };
}

function struckIn({ text }: Item): string[] {
  if (!text.includes("~~")) return [];
  return Array.from(text.replace(/^ *(```|~~~)[^]*/m, "").matchAll(STRUCK), ([, span = ""]) => span);
}

/** A ticked item may have gained a remark: `… (done on Monday)`. */
function tickedIn({ lead, text, box }: Item): string[] {
  if (box !== "ticked") return [];
  const remarks = [...lead.slice(0, 1000).matchAll(REMARK)].slice(0, MAX_REMARKS);
  return [text, lead, ...remarks.map(({ index }) => lead.slice(0, index))];
}

function keyOf(text: string): string {
  return fold(text.replace(STRUCK, "").replace(LINE_MARKERS, "").replace(PUNCTUATION, ""));
}
