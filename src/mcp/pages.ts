import { Failure } from "../base/failure";
import { cutToBytes } from "../base/text";
import type { Parameter } from "./parameters";

/** The most of notes, or of a list, that one result holds. Hosts cut a long result without asking where. */
export const PAGE_BYTES = 8000;

export const OFFSET = {
  type: "integer",
  minimum: 0,
  description: "For a further page: the `next_offset` of the one before.",
} as const satisfies Parameter;

export const NEXT_OFFSET = {
  type: ["integer", "null"],
  description: "When not null, there is more: call again with it.",
};

/** A page ends with a whole line, unless that would waste half of it. `rest` tells a model how to go on. */
export function pageAt(
  whole: string,
  offset: number,
  noun: string,
  tool: string,
): { page: string; next: number | null; rest: string } {
  if (offset > whole.length) {
    throw new Failure("usage", `offset ${offset} is past the end of the ${noun}`, { hint: "leave it out to begin" });
  }
  const most = cutToBytes(whole.slice(offset), PAGE_BYTES);
  if (offset + most.length === whole.length) return { page: most, next: null, rest: "" };
  const lineEnd = most.lastIndexOf("\n") + 1;
  const page = lineEnd > most.length / 2 ? most.slice(0, lineEnd) : most;
  const next = offset + page.length;
  return { page, next, rest: `\n[The ${noun} goes on. Call ${tool} again with offset ${next}.]` };
}
