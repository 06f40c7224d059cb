// The note and the thread's lasting items as blocks of a briefing, and what is said when they are cut.
import type { Log } from "../base/results";
import { byteLength, counted, firstNames, safeLine, safeText, shorten } from "../base/text";
import { carryOn, type LastingItem } from "../note/lasting";
import { scanExcerpt } from "../note/scan";
import { splitNote } from "../note/sections";
import type { SectionRules } from "../note/vocabulary";
import { suffixOfId } from "../store/record";
import { nextActionName } from "../work/notes";
import { fitBlocks, Rank, renderBlocks, type Block } from "./budget";

/** Starts every line of a worker's text, so no such text can end the quotation. Gemini would turn `>` into an entity. */
export const QUOTE_MARK = "|";
const MIN_NEXT_ACTION_BYTES = 300;
const MAX_CUT_HEADINGS_BYTES = 500;

/** A part of the note. `text` is all of it, and `lines` as much as the budget could hold. */
interface Quotation extends Block {
  name?: string;
  text: string;
}

export interface NoteMaterial {
  /** Masked. */
  note: string;
  rules: SectionRules;
  isHistory: boolean;
  /** The lasting items of earlier notes that this one lacks, oldest first. */
  carried: readonly LastingItem[];
  /** The command that lists all of them. */
  log: string;
}

export interface Body {
  blocks: Block[];
  /** The blocks in at most `bytes`, with what was left out named. */
  fit: (bytes: number) => string;
}

function quote(title: string | undefined, text: string, weight: number, budget: number): Block {
  return {
    title: title === undefined ? undefined : shorten(safeLine(title), 100),
    // What lies beyond the budget is never shown. One byte more than it shows that there was more.
    lines: text.trim() === "" ? [] : quoteLines(text.slice(0, budget + 1)),
    weight,
  };
}

/** The note's blocks around `facts`, with `last` after them. */
export function noteBody(material: NoteMaterial, facts: Block[], last: Block, budget: number): Body {
  const { note, rules, carried, log } = material;
  const { sections, rest } = splitNote(note, rules);
  const required = sections
    .map(({ name, text: whole }): Quotation => {
      if (name !== nextActionName(rules))
        return { ...quote(`${name}:`, whole, 1, budget), name, text: whole, rank: Rank.Required };
      const [title, text] = [`${name}${material.isHistory ? ", as it was then" : ""}:`, withoutOpeningComments(whole)];
      return {
        ...quote(title, text, 1, budget),
        name,
        text,
        rank: Rank.First,
        least: Math.max(MIN_NEXT_ACTION_BYTES, budget / 3),
      };
    })
    .sort((left, right) => Number(right.rank === Rank.First) - Number(left.rank === Rank.First));
  const others: Quotation =
    sections.length > 0
      ? { ...quote("The rest of the note:", rest, 0, budget), text: rest, rank: Rank.Rest }
      : { ...quote("The note:", rest, 1, budget), text: rest, rank: Rank.Required };
  // Where not all fit, what is still to do matters most, and then what is recent.
  const places = new Map(carried.map(({ note: id }, index) => [id, index]));
  const placeOf = ({ note: id }: LastingItem): number => places.get(id) ?? 0;
  const byWorth = carried.toSorted(
    (left, right) => Number(right.unticked) - Number(left.unticked) || placeOf(right) - placeOf(left),
  );
  const earlier = itemsBlock(
    "From earlier notes of this thread; where they disagree, the newer word wins:",
    byWorth,
    budget,
  );
  const quotations = [...required, others];
  const around = (own: Block[]): Block[] => [...required, ...own, earlier, ...facts, others, last];

  const fit = (bytes: number): string => {
    const own = carryOn([{ id: "", note }], rules);
    const onlyInLog = (count: number): string =>
      count > 0 ? `${counted(count, "more lasting item")} only in: ${log}\n` : "";
    const spare = Math.max(0, Math.floor((bytes - MIN_NEXT_ACTION_BYTES / 2) / 2));
    const countRoom = byteLength(onlyInLog(own.length + carried.length));
    const room = bytes - Math.min(spare, countRoom + Math.min(MAX_CUT_HEADINGS_BYTES, Math.floor(budget / 10)));
    const fitWith = (rescued: readonly LastingItem[]): Map<Block, Block> => {
      const blocks = around([itemsBlock("From the parts of the note that are cut:", rescued, budget)]);
      return new Map(fitBlocks(blocks, room).map((cut, index) => [blocks[index] ?? cut, cut]));
    };
    // The note's own lasting items are quoted apart only where their place in the note does not fit.
    const trial = fitWith(own);
    const displaced = notIn(
      quotations.map((block) => trial.get(block) ?? block),
      own,
    );
    const fitted = displaced.length === own.length ? trial : fitWith(displaced);
    const all = [...fitted.values()];

    const hiddenOwn = notIn(all, displaced);
    const hidden = hiddenOwn.length + notIn(all, carried).length;
    const kept = new Set(displaced.map(({ heading }) => heading));
    for (const { heading } of hiddenOwn) kept.delete(heading);
    const headings = quotations
      .flatMap((block) => cutHeadings(block, fitted.get(block) ?? block))
      .filter((name) => !kept.has(name));
    const text = renderBlocks(all);
    const count = byteLength(text + onlyInLog(hidden)) <= bytes ? onlyInLog(hidden) : "";
    return text + headingsLine(headings, Math.min(MAX_CUT_HEADINGS_BYTES, bytes - byteLength(text + count))) + count;
  };
  return { blocks: around([]), fit };
}

/** No more of them than the budget could hold. */
function itemsBlock(title: string, items: readonly LastingItem[], budget: number): Block {
  let size = 0;
  const first = items.filter(({ text }) => size <= budget && (size += text.length + 1));
  return { title, lines: itemLines(first, budget + 1), weight: 1, rank: Rank.Lasting };
}

/** The items that these blocks do not show whole. */
function notIn(blocks: readonly Block[], items: readonly LastingItem[]): LastingItem[] {
  const shown = new Set(blocks.flatMap(({ lines }) => lines.map((line) => line.slice(QUOTE_MARK.length).trim())));
  return items.filter(({ text }) => !text.split("\n").every((line) => shown.has(safeText(line).trim())));
}

/** Each item quoted, under a line that says where it stood, unless the one before it stood there too. */
export function itemLines(items: Log["items"], maxLength = Infinity): string[] {
  return items.flatMap(({ note, heading, text }, index) => {
    const lines = quoteLines(text.slice(0, maxLength));
    if (items[index - 1]?.note === note && items[index - 1]?.heading === heading) return lines;
    const under = heading && `${note ? ", under" : "Under"} ${JSON.stringify(heading)}`;
    return [safeLine(`${(note && `In ${suffixOfId(note)}`) + under || "At its start"}:`), ...lines];
  });
}

/** The heading in whose text the cut falls, and those after it, the shallowest first. */
function cutHeadings(block: Quotation, cut: Block): string[] {
  if (cut === block || block.lines.length === 0) return [];
  const { headings } = scanExcerpt(block.text);
  // A cut block's last line is, or ends in, the mark of the cut.
  const first = headings.findLastIndex(({ line }) => line <= Math.max(0, cut.lines.length - 1));
  const later = headings.slice(Math.max(0, first)).sort((left, right) => left.level - right.level);
  return [...(block.name === undefined ? [] : [block.name]), ...later.map(({ text }) => text)];
}

function headingsLine(headings: readonly string[], bytes: number): string {
  const names = Array.from(new Set(headings), (name) => JSON.stringify(shorten(name, 60)));
  let line = "";
  for (let count = 1; count <= names.length; count++) {
    const longer = `Cut: ${safeLine(firstNames(names, count))}\n`;
    if (byteLength(longer) > bytes) break;
    line = longer;
  }
  return line;
}

/** A template's instructions must not push the step itself out of the briefing's start. */
function withoutOpeningComments(text: string): string {
  let start = 0;
  while (text.startsWith("<!--", start) && text.includes("-->", start)) {
    start = text.indexOf("-->", start) + "-->".length;
    while (/\s/.test(text.charAt(start))) start++;
  }
  return text.slice(start);
}

export function quoteLines(text: string): string[] {
  const lines = safeText(text.replaceAll("\r\n", "\n")).trimEnd().split("\n");
  return lines.map((line) => (line === "" ? QUOTE_MARK : `${QUOTE_MARK} ${line}`));
}
