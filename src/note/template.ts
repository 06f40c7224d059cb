import { nameKey } from "./names";
import type { SectionRules } from "./rules";

const PROMPTS: ReadonlyMap<string, string> = new Map([
  ["objective", "what the work is for, in a sentence or two"],
  ["currentstate", "what is done, what is not, and what was tried and failed"],
  ["nextaction", "the first thing that the next worker should do"],
]);

/** A note with every required section, which is refused until its placeholders are replaced. */
export function blankNote({ requiredSections }: SectionRules): string {
  if (requiredSections.length === 0) return "<what the next worker needs to know>\n";
  return requiredSections.map((name) => `# ${name}\n\n<${PROMPTS.get(nameKey(name)) ?? "fill this in"}>\n`).join("\n");
}
