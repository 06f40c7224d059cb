import { safeLine, safeText } from "../base/text";
import type { World } from "../base/world";
import { noteTemplate } from "../commands/note-input";
import { inWorktree, type Start } from "../ops/own-worktree";

/** Asks the model for a note, in the form that the project's policy requires. */
export async function handoverPrompt(world: World, start: Start, worktree: string | undefined): Promise<string> {
  const there = inWorktree(world, start, worktree);
  const template = safeText(await noteTemplate(there)).trimEnd();
  return [
    "Write a handover note for whoever continues this work, and store it with the write_handover tool" +
      (worktree ? `, with \`worktree\` set to ${safeLine(there.cwd)}.` : "."),
    "They will have the code and this note, and none of our conversation. Say what was decided and why, what was " +
      "tried and failed, and what you checked as against what you assume. Name files and commands exactly. Leave " +
      "out secrets, and the branch, commit and changed files, which are recorded for you.",
    `Use this form, with your own text in place of each <…>:\n\n${template}`,
    "Where you have any, add `# Decisions`, `# Dead Ends` and `# Open Questions`, one list item each. These and " +
      "unticked `- [ ]` items reach later workers even when later notes leave them out. To retire an earlier one, " +
      "repeat it ticked (`- [x] …`) or struck through (`~~…~~`).",
    "If the tool refuses the note, mend what it names and call it again.",
  ].join("\n\n");
}
