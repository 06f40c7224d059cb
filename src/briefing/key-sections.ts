import { firstLine, splitNote } from "../note/sections";
import type { SectionRules } from "../note/vocabulary";

/** Under a policy with sections of its own, the last one stands for Next Action and the first for Objective. */
export function nextActionName({ requiredSections: names }: SectionRules): string | undefined {
  return names.find((name) => /\bnext\b/i.test(name)) ?? names.at(-1);
}

export function objectiveName({ requiredSections: names }: SectionRules): string | undefined {
  return names.find((name) => /objective|goal/i.test(name)) ?? names[0];
}

/** The text of one required section; empty when the note lacks it. */
export function sectionText(note: string, name: string | undefined, rules: SectionRules): string {
  return splitNote(note, rules).sections.find((section) => section.name === name)?.text ?? "";
}

/** A section in one line; for a note without that section, its first line. */
export function headline(note: string, name: string | undefined, rules: SectionRules): string {
  return firstLine(sectionText(note, name, rules) || note);
}
