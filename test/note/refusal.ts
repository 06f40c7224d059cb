import { Failure } from "../../src/base/failure";
import { decodeNote } from "../../src/note/validate";
import type { SectionRules } from "../../src/note/vocabulary";
import { validateNote } from "../../src/note/validate";
import { DEFAULT_POLICY } from "../../src/policy/policy";

/** The failure that an action throws. Anything else that it throws is a crash, and fails the test. */
export function failureOf(action: () => unknown): Failure | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

export function refusalOf(input: Uint8Array | string, rules: SectionRules = DEFAULT_POLICY): Failure | undefined {
  return failureOf(() => validateNote(decodeNote(input), rules));
}

export function requiring(...requiredSections: string[]): SectionRules {
  return { requiredSections, aliases: {} };
}
