import { join } from "node:path";
import { appendBlock, joinLines, ownFileEntry, UnfitFile, withoutBlock, type ConfigEntry } from "./entry";

const SKILL_HEADER = `---
name: handover
description: Hand work over to the next agent or person, or continue theirs, with majordomus. Use it before you stop with work unfinished, when the context or a usage limit is running out, when work is finished, and when asked to hand over, resume or continue.
---
`;

const SKILL_BODY = `# Handover

This needs the \`majordomus\` command or its MCP tools. Where your briefing spells the command in full, use that. If you
have neither, say so and go on without.

## Continue

1. Run \`majordomus briefing\`, unless you were given its output. It names the threads of work here.
2. If the user's request is about one, run \`majordomus continue ID\` first: it gives that thread's note and conversation,
   and makes the thread yours. Otherwise leave it alone.
3. Check its claims against the code before you act on them. The user's request outranks it.

\`majordomus log\` lists a thread's notes and turns, and \`majordomus log PATH\` the notes about a file.

## Hand over

Do it before you stop with work unfinished, after a step that was hard to get right, and at once when the context or a
usage limit is running out. Pipe a Markdown note into \`majordomus handover\`, or name it with \`--file PATH\`. It joins
your thread. Add \`--new\` if you have turned to other work, or \`--thread ID\` to name the thread.

Write for a reader who has the code and has not seen this conversation. \`majordomus handover --template\` prints the
headings that this project requires. They are usually the first three:

- \`# Objective\`: what the user asked for, with every requirement. Keep its words from one note to the next.
- \`# Current State\`: what is done, what is not, and what you ran to know it.
- \`# Next Action\`: one step that can be begun at once.
- \`# Decisions\`, \`# Dead Ends\`, \`# Open Questions\`: a list item for each, with its reason. These and unticked
  checkboxes reach later readers until a note ticks them or strikes them through.

Leave out secrets, and what git knows: the branch, the commit and the changed files are recorded for you.

## Finish

When the work is complete, run \`majordomus done\`. It ends one thread: yours, or the one that \`done ID\` names.
`;

export const PLUGIN_SKILL = `${SKILL_HEADER}\n${SKILL_BODY}`;

/** All hosts but Claude Code look in `.agents`, also many that we have no hooks for. */
export function skillEntry(root: string, folder = ".agents"): ConfigEntry {
  const mark = "<!-- Written by `majordomus setup`";
  const content = `${SKILL_HEADER}\n${mark}, which also replaces and removes it. Delete this line to make it yours. -->\n\n${SKILL_BODY}`;
  return ownFileEntry(join(root, folder, "skills/handover/SKILL.md"), RegExp(`\n${mark}`), () => content);
}

const BEGIN = "<!-- majordomus:begin -->";
const END = "<!-- majordomus:end -->";
const BLOCK = [
  BEGIN,
  "",
  "## Handovers",
  "",
  "If the `majordomus` command is installed:",
  "",
  "- Before you start, run `majordomus briefing`, unless you were given its output. It names the threads of work here.",
  "  If the user's request is about one, run `majordomus continue ID` first. Otherwise leave it alone.",
  "- Before you stop with work unfinished, pipe a Markdown note into `majordomus handover --thread ID` if you continued",
  "  that thread, or else into `majordomus handover --new`. `majordomus handover --template` prints its headings.",
  "- When a thread's work is finished, run `majordomus done ID`. It ends only that thread.",
  "",
  END,
];

export function instructionsEntry(root: string): ConfigEntry {
  return {
    path: join(root, "AGENTS.md"),
    isIn: (text) => findBlock(text) !== undefined,
    add: (text) => {
      const block = findBlock(text ?? "");
      if (text === undefined || !block) return appendBlock(text, BLOCK);
      const lines = joinLines(BLOCK, text);
      const kept = text[block.end - 1] === "\n" ? lines : lines.trimEnd();
      return text.slice(0, block.start) + kept + text.slice(block.end);
    },
    remove: (text) => {
      const block = findBlock(text);
      return block ? withoutBlock(text, block.start, block.end) : text;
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
