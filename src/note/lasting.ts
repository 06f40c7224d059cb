// What outlives a note: a fold over a thread's notes, oldest first.
import { fold } from "./fold";
import { readItems, type Item } from "./items";
import { saysNothing } from "./placeholder";
import type { SectionRules } from "./rules";

/** A sign or a point before a digit is part of the number. */
const PUNCTUATION = /[\s!"'()*;?[\\\]_`{|}~¡«»¿\u2010-\u2027\u3001-\u3011！（），．：；？]|[-.,:/](?!\d)/g;
const LINE_MARKERS = /^[ \t\xa0>]*(?:(?:[-+*•]|\d{1,9}[.)])[ \t\xa0]+)?(?:\[[ xX✓✔]?\]\s)?/gm;
const STRUCK = /~~([^~]+(?:~[^~]+)?)~~/g;
const REMARK = /\s[-–—(→]|[,;:.]\s|[（，：]/g;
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

/** The lasting items after one more note, oldest first. */
export function carryOn(earlier: readonly LastingItem[], id: string, note: string, rules: SectionRules): LastingItem[] {
  const items = readItems(note, rules);
  const retired = new Set(items.flatMap(retiredBy).map(keyOf));
  const own = new Map<string, LastingItem>();
  for (const { heading, text, lead, box } of items.filter(isLasting)) {
    const [key, leadKey] = [keyOf(text), keyOf(lead)];
    own.set(key, {
      note: id,
      heading,
      text,
      unticked: box === "unticked",
      key,
      ...(leadKey !== key && { leadKey }),
      inNewest: true,
    });
  }
  const present = new Set(earlier.length > 0 ? items.map(({ text }) => keyOf(text)) : []);
  return earlier
    .filter(({ key, leadKey = key }) => !own.has(key) && !retired.has(key) && !retired.has(leadKey))
    .map((item) => ({ ...item, inNewest: present.has(item.key) }))
    .concat([...own.values()]);
}

/** The unticked items that the note before had, and that the newest neither repeats nor retires. */
export function droppedItems(before: readonly LastingItem[], after: readonly LastingItem[]): LastingItem[] {
  const had = new Set(before.filter(({ inNewest }) => inNewest).map(({ key }) => key));
  return after.filter(({ key, unticked, inNewest }) => unticked && !inNewest && had.has(key));
}

function isLasting({ lead, text, box, isUnderLastingHeading }: Item): boolean {
  if (box === "ticked" || (box === undefined && !isUnderLastingHeading) || /^[*_| ]*~~/.test(lead)) return false;
  return text.includes("\n") || !(saysNothing(lead) || NONE.test(lead.replace(/^[*_(]+|_+$/g, "")));
}

/** The texts that an item ticks or strikes through. A ticked one may have gained a remark: `… (done on Monday)`. */
function retiredBy({ lead, text, box }: Item): string[] {
  const struck = text.includes("~~")
    ? Array.from(text.replace(/^ *(```|~~~)[^]*/m, "").matchAll(STRUCK), ([, span = ""]) => span)
    : [];
  if (box !== "ticked") return struck;
  const remarks = [...lead.slice(0, 1000).matchAll(REMARK)].slice(0, MAX_REMARKS);
  return [...struck, text, lead, ...remarks.map(({ index }) => lead.slice(0, index))];
}

function keyOf(text: string): string {
  return fold(text.replace(LINE_MARKERS, "").replace(PUNCTUATION, ""));
}
