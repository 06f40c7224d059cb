import { nameKey } from "./names";
import type { SectionRules } from "./rules";

const PROMPTS: ReadonlyMap<string, string> = new Map([
  ["objective", "what the work is for, in a sentence or two"],
  ["currentstate", "what is done, what is not, and what was tried and failed"],
  ["nextaction", "the first thing that the next worker should do"],
]);

/** A comment, so that a note which leaves it in has no empty sections. */
export const INVITATION =
  "<!-- Optional, and carried on to later notes: # Decisions, # Dead Ends, # Open Questions, and each unticked - [ ] item -->";

/** A note with every required section, which is refused until its placeholders are replaced. */
export function blankNote({ requiredSections }: SectionRules): string {
  const form = requiredSections.map((name) => `# ${name}\n\n<${PROMPTS.get(nameKey(name)) ?? "fill this in"}>\n`);
  return `${form.join("\n") || "<what the next worker needs to know>\n"}\n${INVITATION}\n`;
}
