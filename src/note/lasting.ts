// What outlives a note: a fold over a thread's notes, oldest first.
import { fold } from "./fold";
import { itemReader, type Item } from "./items";
import { isSettled } from "./lasting-headings";
import { saysNothing } from "./placeholder";
import type { SectionRules } from "./rules";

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
