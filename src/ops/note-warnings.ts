// What the writer of a note should know of it, given the notes before it.
import { counted, shorten } from "../base/text";
import type { LastingItem } from "../note/lasting";
import { suffixOfId } from "../store/record";

const MAX_NAMED = 10;

export function droppedWarnings(dropped: readonly LastingItem[], id: string): string[] {
  if (dropped.length === 0) return [];
  const named = dropped
    .slice(0, MAX_NAMED)
    .map(({ text }) => JSON.stringify(shorten(text.split("\n", 1)[0] ?? "", 120)));
  const more = dropped.length > MAX_NAMED ? ` and more, which \`majordomus log --thread ${suffixOfId(id)}\` lists` : "";
  const what = `this note leaves out ${counted(dropped.length, "unticked item")}`;
  return [`${what}, carried on until a note ticks or strikes each: ${named.join(", ")}${more}`];
}
