/** The part of the policy that says which sections a note needs. */
export interface SectionRules {
  requiredSections: readonly string[];
  /** Further names for a section. They add to the built-in ones. */
  aliases: Readonly<Record<string, readonly string[]>>;
  /** Further headings whose items outlive their note. */
  lastingSections?: readonly string[];
}
