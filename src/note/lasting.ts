// The items that outlive their note, and how later notes retire them.
import { saysNothing, shownText } from "./content";
import { fold, withoutComments } from "./heading";
import { partThatMatters, readItems, type Item } from "./items";
import { isSettled, vocabularyOf, type SectionRules, type Vocabulary } from "./vocabulary";

/** A sign or a point before a digit is part of the number. */
const PUNCTUATION = /[\s!"'()*;?[\\\]_`{|}~¡«»¿\u2010-\u2027\u3001-\u3011！（），．：；？]|[-.,:/](?!\d)/g;
const LINE_MARKERS = /^[ \t\xa0>]*(?:(?:[-+*•]|\d{1,9}[.)])[ \t\xa0]+)?(?:\[[ xX✓✔]?\]\s)?/gm;
const STRUCK = /~~([^~]+(?:~[^~]+)?)~~/g;
const REMARK = /\s[-–—(→]|[,;:.]\s|[（，：]/g;
const REASON = /(?<=\S{2})(?:,? (?:because|since)\b|\s[–—(]|\s-\s)/;
const REPLACED = /(?<=^[*_| ]{0,6})~~[^~]+~~ +(?:(?:→|[-=]>) *)?(?=([\w`\u00c0-\u1fff\u3040-\ud7ff].*))/;
const WHY_STRUCK =
  /^(?:no longer|not? (?:more|needed|true|any)|dropped|removed|reverted|retired|wrong|done|outdated)\b/i;
const NONE =
  /^(?:none|nothing|no(?:ne)? (?:known|yet|so far)|nothing (?:yet|so far)|none (?:currently|at (?:present|this time)))\W*$/i;
/** The most items read from one note. More is a log, not a list that anyone keeps. */
const MAX_ITEMS = 5000;
// Each partly struck item is held against every carried one, so their number and length have bounds.
const MAX_REWORDED = 100;
const MAX_COMPARED = 1000;
const MAX_LENGTH = 1000;

export interface LastingItem extends Pick<Item, "heading" | "text" | "columns"> {
  /** The id of the last note that listed it. */
  note: string;
  unticked: boolean;
  /** Equal for two items that differ only in case, emphasis, punctuation and struck words. */
  key: string;
  /** The same for its first paragraph. Ticking or striking that retires the whole. */
  leadKey: string;
  /** The newest note has it too, under any heading. */
  inNewest: boolean;
}

/** An item that the note merely repeats or leaves out is in neither list. */
export interface LastingChange {
  id: string;
  added: LastingItem[];
  retired: LastingItem[];
}

interface Wording {
  old: LastingItem;
  words: string[];
  /** How many words it has before its reason, or in each of its cells. */
  counts: number[];
}

/** A thread's notes, oldest first. */
type Notes = Iterable<{ id: string; note: string }>;
type Carried = Map<string, LastingItem>;

/** The items that last after these notes. `mask` sees a note before it is cut into items. */
export function carryOn(notes: Notes, rules: SectionRules, mask = (note: string) => note): LastingItem[] {
  const vocabulary = vocabularyOf(rules);
  const carried: Carried = new Map();
  let newest = { id: "", note: "" };
  for (newest of notes) applyNote(carried, newest.id, mask(partThatMatters(newest.note, vocabulary)), vocabulary);
  const earlier = [...carried.values()].filter(({ note }) => note !== newest.id);
  const listed = earlier.length > 0 ? readItems(mask(newest.note), vocabulary).slice(0, MAX_ITEMS) : [];
  const present = new Set(listed.map(({ text }) => keyOf(text)));
  for (const item of earlier) item.inNewest = present.has(item.key);
  return [...carried.values()];
}

export function lastingChanges(notes: Notes, rules: SectionRules): LastingChange[] {
  const vocabulary = vocabularyOf(rules);
  const carried: Carried = new Map();
  return Array.from(notes, ({ id, note }) => applyNote(carried, id, partThatMatters(note, vocabulary), vocabulary));
}

/** An item's Markdown for showing by itself. A table's row becomes `Column: cell; Column: cell`. */
export function itemText({ text, columns = "" }: LastingItem): string {
  if (!text.startsWith("|")) return text;
  const [names = [], cells = []] = [columns, text].map((row) => row.split(/(?<!\\)\|/).map((cell) => cell.trim()));
  const named = cells.map((cell, index) => (cell && names[index] ? `${names[index]}: ${cell}` : cell));
  return named.filter(Boolean).join("; ").replaceAll("\\|", "|");
}

function applyNote(carried: Carried, id: string, note: string, vocabulary: Vocabulary): LastingChange {
  const items = readItems(note, vocabulary);
  const retired = retiredBy(items, carried);
  const added: LastingItem[] = [];
  const lasting = items.filter(({ tick, isLasting }) => (tick === undefined ? isLasting : tick === ""));
  for (const { heading, text: written, tick, columns } of lasting.slice(0, MAX_ITEMS)) {
    const text = tick === undefined ? revised(written) : written;
    if (!saysSomething(text)) continue;
    const key = keyOf(text);
    const leadKey = /\n|<!--/.test(text) ? keyOf(leadOf(text)) : key;
    const item = { note: id, heading, text, columns, unticked: tick === "", key, leadKey, inNewest: true };
    retired.delete(key);
    if (!carried.delete(key)) added.push(item);
    carried.set(key, item);
  }
  for (const key of retired.keys()) carried.delete(key);
  return { id, added, retired: [...retired.values()] };
}

/** The carried items that a note ticks, strikes or rewords. A new wording is marked to last in the old one's place. */
function retiredBy(items: readonly Item[], carried: Carried): Carried {
  const retired: Carried = new Map();
  const marked = items.filter(({ tick, text }) => tick || text.includes("~~")).slice(0, MAX_ITEMS);
  if (marked.length === 0) return retired;
  const ticked = new Set(marked.flatMap(tickedIn).map(keyOf));
  const struck = new Set(marked.flatMap(struckIn).slice(0, MAX_ITEMS).map(keyOf));
  for (const item of carried.values()) {
    const isNamed = [item.key, item.leadKey].some((key) => ticked.has(key) || struck.has(key));
    // People strike a decision through without its reason.
    if (isNamed || (struck.size > 0 && struck.has(keyOf(headOf(item.text))))) retired.set(item.key, item);
  }
  // A rewording that is already carried has done its work, and must not go on to a similar item.
  const reworded = marked.filter((item) => struckIn(item)[0] && carried.get(keyOf(item.text))?.text !== item.text);
  const earlier = reworded.length > 0 ? [...carried.values()].slice(-MAX_COMPARED) : [];
  const wordings = earlier.map((old): Wording => {
    const text = old.text.replace(STRUCK, "");
    const parts = text.startsWith("|") ? text.split("|", 17) : [headOf(text)];
    return { old, words: wordsOf(text), counts: parts.map((part) => wordsOf(part).length) };
  });
  for (const item of reworded.slice(-MAX_REWORDED)) {
    const old = rewordedBy(item, wordings);
    if (!old || old.key === keyOf(item.text) || retired.has(old.key)) continue;
    retired.set(old.key, old);
    if (!item.isLasting && !old.unticked) Object.assign(item, { isLasting: true, heading: old.heading });
  }
  return retired;
}

/**
 * The one earlier item of which `item` repeats the most words in order, a struck part among them. Only a reason, or
 * the cells after the last strike, may have changed unstruck.
 */
function rewordedBy(item: Item, earlier: readonly Wording[]): LastingItem | undefined {
  const own = wordsOf(item.text);
  const unstruck = ` ${wordsOf(item.text.replace(STRUCK, "")).join(" ")} `;
  const spans = struckIn(item)
    .slice(0, 8)
    .map((span) => ` ${wordsOf(span).join(" ")} `);
  const cells = item.text.slice(0, item.text.lastIndexOf("~~")).split("|").length;
  const scored = earlier.flatMap(({ old, words, counts }) => {
    let at = 0;
    const lacking = words.findIndex((word) => (at = own.indexOf(word, at) + 1) === 0);
    const count = lacking < 0 ? words.length : lacking;
    if (count < counts.slice(0, cells).reduce((sum, each) => sum + each)) return [];
    const repeated = ` ${words.slice(0, count).join(" ")} `;
    // Up to the strike the two must read alike: `In tests, use ~~Postgres~~ SQLite` is not about `Use Postgres`.
    const fits = spans.some(
      (span) => repeated.includes(span) && unstruck.startsWith(`${repeated.split(span)[0] ?? ""} `),
    );
    return fits ? { old, score: count + (lacking < 0 ? 0.5 : 0) } : [];
  });
  const [best, second] = scored.sort((left, right) => right.score - left.score);
  return best?.score === second?.score ? undefined : best?.old;
}

function saysSomething(text: string): boolean {
  const shown = shownText(leadOf(text));
  // Struck through from its start, or after a label.
  if (/^[*_| ]*~~|^[^:~]{1,40}:[*_ ]*~~[^~]+~~\W*$/.test(shown)) return false;
  return text.includes("\n") || !(saysNothing(shown) || NONE.test(shown.replace(/^[*_(]+|_$/g, "")));
}

/** Of `~~Use Postgres~~ Use SQLite` the second half lasts. A remark such as `(fixed)` is no replacement. */
function revised(text: string): string {
  const [old, next = ""] = (text.includes("~~") && REPLACED.exec(shownText(text))) || [];
  return !old || isSettled(next) || WHY_STRUCK.test(next) ? text : text.replace(old, "");
}

function struckIn({ text }: Item): string[] {
  return Array.from(text.replace(/^ *(```|~~~)[^]*/m, "").matchAll(STRUCK), ([, span = ""]) => span);
}

/** A ticked item may have gained a remark: `… (done on Monday)`. */
function tickedIn({ text, tick }: Item): string[] {
  const lead = leadOf(text);
  const remarks = [...lead.slice(0, MAX_LENGTH).matchAll(REMARK)].slice(0, 8);
  return tick ? [text, lead, ...remarks.map(({ index }) => lead.slice(0, index))] : [];
}

/** An item's first paragraph, without comments. */
function leadOf(text: string): string {
  return withoutComments(text.split(/\n[ \t>]*(?:[-+*•]\s|\d+[.)]\s|\n|```|~~~)/, 1)[0] ?? "");
}

/** An item's first paragraph, up to the reason that it gives. */
function headOf(text: string): string {
  return leadOf(text).split(REASON, 1)[0] ?? "";
}

/** In a script without spaces, each character counts as a word. */
function wordsOf(text: string): string[] {
  return plain(text.slice(0, MAX_LENGTH), " ").match(/[A-Z\xc0-\u1fff]+|\d+|\S/g) ?? [];
}

function keyOf(text: string): string {
  return plain(text.replace(STRUCK, ""), "");
}

function plain(text: string, gap: string): string {
  return fold(text.replace(LINE_MARKERS, "").replace(PUNCTUATION, gap));
}
