import { byteLength, cutToBytes } from "../base/text";

/** A part of the briefing. Cutting it keeps its title and the start of its lines. */
export interface Block {
  title?: string;
  lines: string[];
  /** Its share of the room when not all fits. At 0 it gets only what the others leave. */
  weight: number;
  /** Bytes that it gets before any other block gets one. */
  least?: number;
}

const ELLIPSIS = "…";
const SEPARATOR = "\n";
/** A shorter start of a line tells nothing. */
const MIN_PART_OF_LINE = 24;

function textOf({ title, lines }: Block): string {
  return lines.length === 0 ? "" : `${[...(title === undefined ? [] : [title]), ...lines].join("\n")}\n${SEPARATOR}`;
}

export function renderBlocks(blocks: readonly Block[]): string {
  return blocks.map(textOf).join("");
}

/** The blocks, each cut so that together they render in at most `bytes`. */
export function fitBlocks(blocks: readonly Block[], bytes: number): Block[] {
  const fitted = new Map<Block, Block>();
  const sized = blocks.map((block) => ({ block, size: byteLength(textOf(block)) }));
  // Small blocks go first and whole, and what they do not need is shared among the others.
  const need = ({ block, size }: { block: Block; size: number }): number =>
    block.weight ? size / block.weight : Number.MAX_VALUE;
  let weights = blocks.reduce((sum, { weight }) => sum + weight, 0);
  let room = bytes;
  let reserved = sized.reduce((sum, { block, size }) => sum + Math.min(block.least ?? 0, size), 0);
  for (const { block, size } of sized.sort((left, right) => need(left) - need(right))) {
    const claim = Math.min(block.least ?? 0, size);
    reserved -= claim;
    const fairShare = block.weight ? Math.floor((room * block.weight) / weights) : room;
    const share = Math.min(Math.max(fairShare, claim), Math.max(0, room - reserved));
    const cut = size <= share ? block : cutBlock(block, share);
    fitted.set(block, cut);
    room -= byteLength(textOf(cut));
    weights -= block.weight;
  }
  return blocks.map((block) => fitted.get(block) ?? block);
}

/** Cuts between lines, or between the characters of a long one, and marks the cut. */
export function cutBlock(block: Block, bytes: number): Block {
  if (byteLength(textOf(block)) <= bytes) return block;
  let room = bytes - byteLength(textOf({ ...block, lines: [ELLIPSIS] }));
  const lines: string[] = [];
  for (const line of block.lines) {
    const size = byteLength(line) + 1;
    if (size > room) {
      const isWorthPart = room >= MIN_PART_OF_LINE && (lines.length === 0 || room > bytes / 4);
      if (isWorthPart) return { ...block, lines: [...lines, cutToBytes(line, room) + ELLIPSIS] };
      break;
    }
    lines.push(line);
    room -= size;
  }
  return { ...block, lines: lines.length > 0 ? [...lines, ELLIPSIS] : [] };
}
