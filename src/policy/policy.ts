export interface Policy {
  defaultProfile: string;
  requiredSections: readonly string[];
  /** Further names for a section. They add to the built-in ones. */
  aliases: Readonly<Record<string, readonly string[]>>;
  /** Further headings whose items outlive their note. */
  lastingSections: readonly string[];
  /** 0: never remind an agent to hand over. */
  remindAfterMinutes: number;
  /** False: hooks keep no text at all. */
  keepLastMessage: boolean;
  keepPrompts: boolean;
  /** False: no snapshot is taken. */
  keepCode: boolean;
  /** A younger record is fresh. Never more than `staleMinutes`. */
  freshMinutes: number;
  staleMinutes: number;
}

export const DEFAULT_POLICY: Policy = {
  defaultProfile: "implementation",
  requiredSections: ["Objective", "Current State", "Next Action"],
  aliases: {},
  lastingSections: [],
  remindAfterMinutes: 30,
  keepLastMessage: true,
  keepPrompts: true,
  keepCode: true,
  freshMinutes: 720,
  staleMinutes: 2880,
};

export const MAX_POLICY_BYTES: number = 256 * 1024;
