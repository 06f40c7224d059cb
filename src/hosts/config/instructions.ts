import { join } from "node:path";
import { UnfitFile, type ConfigEntry } from "./adapter";
import { appendBlock, joinLines, withoutBlock } from "./text-blocks";

const BEGIN = "<!-- majordomus:begin -->";
const END = "<!-- majordomus:end -->";
const BLOCK = [
  BEGIN,
  "",
  "## Handovers",
  "",
  "If the `majordomus` command is installed:",
  "",
  "- Before you start, run `majordomus briefing`, unless you were given its output. It says where the work stands.",
  "  `majordomus continue ID` takes up a thread of work that it lists.",
  "- `majordomus log` shows a thread's notes and decisions, and `majordomus log PATH` the notes about a file.",
  "- Before you stop with work unfinished, pipe a Markdown note into `majordomus handover --thread ID` if you continued",
  "  that thread, or else into `majordomus handover --new`. `majordomus handover --template` prints its headings.",
  "- When the work is finished, run `majordomus done --thread ID`, or `majordomus done` if it has no note.",
  "",
  END,
];

export function instructionsEntry(root: string): ConfigEntry {
  return {
    path: join(root, "AGENTS.md"),
    purpose: "instructions",
    isIn: (text) => findBlock(text) !== undefined,
    add: (text = "") => {
      const block = findBlock(text);
      if (!block) return appendBlock(text, BLOCK);
      return text.slice(0, block.start) + joinLines(BLOCK, text) + text.slice(block.end);
    },
    remove: (text) => {
      const block = findBlock(text);
      if (!block) return text;
      const rest = withoutBlock(text, block.start, block.end);
      return rest.trim() === "" ? undefined : rest;
    },
  };
}

function findBlock(text: string): { start: number; end: number } | undefined {
  const marks = [...text.matchAll(new RegExp(`(?<=^\ufeff?)(${BEGIN}|${END})[ \\t]*(?:\\r?\\n|$)`, "gm"))];
  const [first, second] = marks;
  if (!first) return undefined;
  // To guess where the block ends would be to risk the user's own text.
  if (marks.length !== 2 || first[1] !== BEGIN || second?.[1] !== END)
    throw new UnfitFile(`it needs one line ${BEGIN} and then one line ${END}, or neither`);
  return { start: first.index, end: second.index + second[0].length };
}
