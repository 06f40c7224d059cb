import { Failure } from "../base/failure";
import { safeLine, shorten } from "../base/text";

export const DEFAULT_POLICY = {
  defaultProfile: "implementation",
  requiredSections: ["Objective", "Current State", "Next Action"] as readonly string[],
  /** Further names for a section. They add to the built-in ones. */
  aliases: {} as Readonly<Record<string, readonly string[]>>,
  /** Further headings whose items outlive their note. */
  lastingSections: [] as readonly string[],
  /** 0: never remind an agent to hand over. */
  remindAfterMinutes: 30,
  /** False: hooks keep no text at all. */
  keepLastMessage: true,
  keepPrompts: true,
  /** False: no snapshot is taken. */
  keepCode: true,
  /** A younger record is fresh. Never more than `staleMinutes`. */
  freshMinutes: 720,
  staleMinutes: 2880,
};

export type Policy = typeof DEFAULT_POLICY;

/** What the user lets us keep, and pass on. */
export interface Keeps {
  hooks: boolean;
  prompts: boolean;
  /** What an agent said and ran. */
  replies: boolean;
  code: boolean;
  /** False when a policy or setting cannot be read, so that the worst is assumed. Nothing is erased on such a guess. */
  isCertain: boolean;
}

export const POLICY_PATH = ".ai/repo/policy.yaml";
export const PROFILES_PATH = ".ai/repo/profiles";
export const MAX_POLICY_BYTES: number = 256 * 1024;

export function badPolicy(fact: string): Failure {
  const hint = "correct the file, or remove it to use the defaults";
  return new Failure("bad_policy", `${POLICY_PATH}: ${shorten(safeLine(fact), 300)}`, { hint });
}

/** What `init` writes. Keys that the shell tool does not know stay comments, because its checks refuse them. */
export const POLICY_TEMPLATE: string = `# The Majordomus policy of this repository. Every key is optional.
version: 1
profiles:
  # Where .ai/repo/profiles/ exists, a profile must have its file there.
  default: implementation
handover:
  # A note must have each of these sections, with something in it.
  required_sections: [Objective, Current State, Next Action]
  # Further names for a section, added to the built-in ones.
  # aliases: {Next Action: [Další krok]}
  # Further headings whose items are carried on to later notes, as decisions are.
  # lasting_sections: [Customer Promises]
  # When to remind an agent to hand over; 0 is never.
  # remind_after_minutes: 30
  # With false, hooks keep none of the user's words.
  # keep_prompts: true
  # With false, hooks keep no text at all.
  # keep_last_message: true
  # With false, no snapshot of uncommitted files is taken.
  # keep_code: true
session:
  freshness:
    # A younger note is fresh, then aging.
    fresh_minutes: 720
    # From here on it is stale.
    stale_minutes: 2880
`;
