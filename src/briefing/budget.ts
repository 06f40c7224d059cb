import { byteLength, cutToBytes } from "../base/text";

/** A part of the briefing. Cutting it keeps its title and the start of its lines. */
export interface Block {
  title?: string;
  lines: string[];
  /** When not all fits, a lower rank is served first. By default it is `Rank.Facts`. */
  rank?: number;
  /** Its share of its rank's room. At 0 it gets only what the others leave. */
  weight: number;
  /** Bytes that it gets even when those before it could use them all. By default a small part of the room. */
  least?: number;
}

export const Rank = { First: 0, Required: 1, Lasting: 2, Facts: 3, Rest: 4 } as const;

export const NO_BLOCK: Block = { lines: [], weight: 0 };

/** By rank, the part of the room that a block keeps, so that one long section cannot crowd out all else. */
const KEPT_PARTS = [1 / 3, 1 / 8, 1 / 8, 1 / 16, 0];
/** Less holds hardly more than a title. */
const MIN_KEPT_BYTES = 100;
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
  const rankOf = ({ rank = Rank.Facts }: Block): number => rank;
  let reserved = 0;
  const sized = blocks
    .toSorted((left, right) => rankOf(left) - rankOf(right))
    .map((block) => {
      const size = byteLength(textOf(block));
      const least = Math.floor(Math.min(block.least ?? bytes * (KEPT_PARTS[rankOf(block)] ?? 0), bytes - reserved));
      const claim = size <= least ? size : least < MIN_KEPT_BYTES ? 0 : least;
      reserved += claim;
      return { block, size, claim };
    });
  // Within a rank small blocks go first and whole, and what they do not need is shared among the others.
  const need = ({ block, size }: { block: Block; size: number }): number =>
    block.weight ? size / block.weight : Number.MAX_VALUE;
  sized.sort((left, right) => rankOf(left.block) - rankOf(right.block) || need(left) - need(right));
  const fitted = new Map<Block, Block>();
  let room = bytes;
  sized.forEach(({ block, size, claim }, index) => {
    const peers = sized.slice(index).filter((other) => rankOf(other.block) === rankOf(block));
    const weights = peers.reduce((sum, peer) => sum + peer.block.weight, 0);
    const rankRoom = peers.reduce((sum, peer) => sum + peer.claim, room - reserved);
    reserved -= claim;
    const fairShare = block.weight ? Math.floor((rankRoom * block.weight) / weights) : rankRoom;
    const cut = size === 0 ? block : cutBlock(block, Math.min(Math.max(fairShare, claim), room - reserved));
    fitted.set(block, cut);
    room -= byteLength(textOf(cut));
  });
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
