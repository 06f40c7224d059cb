// What the writer of a note should know of it, given the notes before it.
import { counted, shorten } from "../base/text";
import type { TreeState } from "../base/tree-state";
import { measureDrift } from "../drift/drift";
import { gitStateOf } from "../drift/git-state";
import type { LastingItem } from "../note/lasting";
import { idOfName, suffixOfId } from "../store/record";
import type { Thread } from "../threads/group";
import { noteOf, type Gathered } from "./threads/gather";

const MAX_NAMED = 10;
/** Each costs the reading of a note. */
const MAX_COMPARED = 5;

export function droppedWarnings(dropped: readonly LastingItem[], id: string): string[] {
  if (dropped.length === 0) return [];
  const named = dropped
    .slice(0, MAX_NAMED)
    .map(({ text }) => JSON.stringify(shorten(text.split("\n", 1)[0] ?? "", 120)));
  const more = dropped.length > MAX_NAMED ? ` and more, which \`majordomus log --thread ${suffixOfId(id)}\` lists` : "";
  const what = `this note leaves out ${counted(dropped.length, "unticked item")}`;
  return [`${what}, carried on until a note ticks or strikes each: ${named.join(", ")}${more}`];
}

/** A copy would pass off a note as exact, when the checkout no longer holds what it describes. */
export function copyWarnings(gathered: Gathered, joined: Thread | undefined, note: string, tree: TreeState): string[] {
  const { checkout, list } = gathered;
  const recent = [...list.tips.slice(-MAX_COMPARED), ...(joined?.records.slice(-MAX_COMPARED) ?? [])];
  const original = recent.findLast((entry) => noteOf(gathered, entry) === note);
  const header = original && list.open(original)?.header;
  const stateOf = ({ head, changed_files, changed_blobs }: TreeState): string =>
    JSON.stringify([head, changed_files, changed_blobs]);
  if (!header || stateOf(header) === stateOf(tree)) return [];
  try {
    const { work, missing_files: files } = measureDrift(checkout, header, gitStateOf(checkout, header.head), "");
    if (work !== "missing") return [];
    const names = shorten(files.slice(0, MAX_NAMED).join(", "), 200);
    return [
      `this note is a copy of ${idOfName(original.name)}, whose work is missing here (${names}); check its Current State`,
    ];
  } catch {
    // The note is stored, whatever git cannot tell.
    return [];
  }
}
