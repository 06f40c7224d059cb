import { join } from "node:path";
import { appendBlock, joinLines, ownFileEntry, UnfitFile, withoutBlock, type ConfigEntry, type Place } from "./entry";

const MARK = "<!-- Written by `majordomus setup`";

const SKILL = `---
name: handover
description: Hand work over to the next agent or person, or continue theirs, with majordomus. Use it before you stop with work unfinished, when the context or a usage limit is running out, when work is finished, and when asked to hand over, resume or continue.
---

${MARK}, which also replaces and removes it. Delete this line to make it yours. -->

# Handover

This needs the \`majordomus\` command or its MCP tools. If you have neither, say so and go on without.

## Continue

1. Run \`majordomus briefing\`, unless you were given its output. It says where the work stands.
2. To take up a thread of work that it lists, run \`majordomus continue ID\`.
3. Check the note's claims against the code before you act on them. The user's request outranks the note.

\`majordomus log\` shows a thread's notes and decisions, and \`majordomus log PATH\` the notes about a file.

## Hand over

Do it before you stop with work unfinished, after a step that was hard to get right, and at once when the context or a
usage limit is running out. Pipe a Markdown note into one of these, or name it with \`--file PATH\`:

- \`majordomus handover --thread ID\` if you continued that thread.
- \`majordomus handover --new\` if you did something else.

Write for a reader who has the code and has not seen this conversation. \`majordomus handover --template\` prints the
headings that this project requires. They are usually the first three:

- \`# Objective\`: what the user asked for, with every requirement.
- \`# Current State\`: what is done, what is not, and what you ran to know it.
- \`# Next Action\`: one step that can be begun at once.
- \`# Decisions\`, \`# Dead Ends\`, \`# Open Questions\`: a list item for each, with its reason. These and unticked
  checkboxes reach later readers until a note ticks them or strikes them through.

Leave out secrets, and what git knows: the branch, the commit and the changed files are recorded for you.

## Finish

When the work is complete, run \`majordomus done --thread ID\`, or \`majordomus done\` if it has no note.
`;

/** `folder` is the one that holds `skills`. */
export function skillEntry(folder: string): ConfigEntry {
  return ownFileEntry({
    path: join(folder, "skills/handover/SKILL.md"),
    purpose: "skill",
    noun: "skill",
    content: SKILL,
    isIn: (text) => text.includes(`\n${MARK}`),
  });
}

/** Where all hosts but Claude Code look, also many that we have no hooks for. */
export function sharedSkillEntry({ root }: Place): ConfigEntry {
  return skillEntry(join(root, ".agents"));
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
