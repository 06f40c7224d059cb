import { readHeading, withoutClosingHashes } from "./heading";
import { bareName, foldName, literalKey, nameKey, withoutSpaces } from "./names";
import type { SectionRules } from "./rules";
import { usualKeys, withoutAccents } from "./usual-names";

const BUILT_IN_ALIASES: ReadonlyMap<string, readonly string[]> = new Map([
  ["objective", ["Objectives", "Goal", "Goals", "Current Goal", "Current Objective"]],
  ["currentstate", ["State", "Status", "Current Status"]],
  ["nextaction", ["Next Actions", "Next Step", "Next Steps", "What's Next", "What Is Next"]],
]);

const CURRENT_STATE = /^current +\S+ +stat(?:e|us)$/;
const MAX_ENDING_WORDS = 5;
/** A note can hold very many headings only if they are short, and then they repeat. */
const MAX_REMEMBERED = 4096;

/** A heading's claim to start a section. */
export interface Claim {
  /** The section's name as the policy spells it. */
  section: string;
  by: "name" | "alias" | "ending" | "usual";
  /** The text after the heading's colon. */
  content: string;
}

/** The names by which a heading can call each required section. */
export class Vocabulary {
  /** In the policy's order, without repeats. */
  readonly sections: readonly string[];
  private readonly names = new Map<string, string[]>();
  private readonly aliases = new Map<string, string[]>();
  private readonly endings = new Map<string, string[]>();
  private readonly usual: { section: string; keys: ReadonlySet<string> }[] = [];
  private readonly byLiteralKey = new Map<string, string>();
  private readonly remembered = new Map<string, readonly Claim[]>();
  private unlearnt: SectionRules["aliases"] | undefined;
  private longestEnding = 0;
  private hasWordlessName = false;

  constructor({ requiredSections, aliases }: SectionRules) {
    this.unlearnt = aliases;
    for (const section of requiredSections) {
      if (this.byLiteralKey.has(literalKey(section))) continue;
      this.byLiteralKey.set(literalKey(section), section);
      // The name as the policy writes it always counts, whatever Markdown it holds.
      this.remembered.set(withoutClosingHashes(section), [{ section, by: "name", content: "" }]);
    }
    this.sections = [...this.byLiteralKey.values()];
  }

  /** The sections that a heading may start, the best claim first. */
  claimsOf(heading: string): readonly Claim[] {
    const claims = this.remembered.get(heading) ?? this.findClaims(heading);
    if (this.remembered.size < MAX_REMEMBERED) this.remembered.set(heading, claims);
    return claims;
  }

  /** The keys of a section's name and aliases. */
  keysOf(section: string): string[] {
    this.learnAll();
    return [...this.names, ...this.aliases].filter(([, owners]) => owners.includes(section)).map(([key]) => key);
  }

  /** A note whose headings are the policy's own needs none of the tables. */
  private learnAll(): void {
    if (!this.unlearnt) return;
    const ownAliases = Object.entries(this.unlearnt).map(([name, list]) => ({ key: nameKey(name), list }));
    this.unlearnt = undefined;
    for (const section of this.sections) {
      this.learn(this.names, section, section);
      const key = nameKey(section);
      const own = ownAliases.flatMap((entry) => (entry.key === key ? entry.list : []));
      for (const alias of [...(BUILT_IN_ALIASES.get(key) ?? []), ...own]) this.learn(this.aliases, alias, section);
      const keys = new Set(usualKeys(key));
      if (keys.size > 0) this.usual.push({ section, keys });
    }
  }

  private learn(table: Map<string, string[]>, name: string, section: string): void {
    const key = nameKey(name);
    const { length } = bareName(foldName(name)).split(" ").filter(Boolean);
    addOwner(table, key, section);
    this.hasWordlessName ||= length === 0;
    if (length < 2) return;
    addOwner(this.endings, key, section);
    this.longestEnding = Math.min(MAX_ENDING_WORDS, Math.max(this.longestEnding, length));
  }

  private findClaims(heading: string): Claim[] {
    this.learnAll();
    const byAlias: Claim[] = [];
    const byEnding: Claim[] = [];
    const byUsual: Claim[] = [];
    for (const { name, bare, key: wordKey, content } of readHeading(heading)) {
      const key = wordKey === "" && this.hasWordlessName ? literalKey(name) : wordKey;
      const section = this.sectionNamed(key, name);
      if (section !== undefined) return [{ section, by: "name", content }];
      for (const section of this.sectionsAliased(key, bare)) byAlias.push({ section, by: "alias", content });
      for (const section of this.sectionsEnding(bare)) byEnding.push({ section, by: "ending", content });
      const usual = this.usual.find(({ keys }) => keys.has(withoutAccents(key)));
      if (usual) byUsual.push({ section: usual.section, by: "usual", content });
    }
    return byAlias.concat(byEnding, byUsual);
  }

  private sectionNamed(key: string, name: string): string | undefined {
    const sections = this.names.get(key);
    if (sections === undefined || sections.length === 1) return sections?.[0];
    return this.byLiteralKey.get(literalKey(name)) ?? sections[0];
  }

  private sectionsAliased(key: string, bare: string): readonly string[] {
    return this.aliases.get(key) ?? (CURRENT_STATE.test(bare) ? this.names.get("currentstate") : undefined) ?? [];
  }

  private sectionsEnding(bare: string): string[] {
    const sections: string[] = [];
    let space = bare.length;
    for (let words = 1; words <= this.longestEnding; words++) {
      space = bare.lastIndexOf(" ", space - 1);
      if (space <= 0) break;
      if (words > 1) sections.push(...(this.endings.get(withoutSpaces(bare.slice(space))) ?? []));
    }
    return sections;
  }
}

function addOwner(table: Map<string, string[]>, key: string, section: string): void {
  const owners = table.get(key) ?? [];
  if (!owners.includes(section)) table.set(key, [...owners, section]);
}
