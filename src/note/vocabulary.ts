import { readHeading } from "./heading";
import { literalKey, nameKey, nameWords } from "./names";
import type { SectionRules } from "./rules";

const BUILT_IN_ALIASES: ReadonlyMap<string, readonly string[]> = new Map([
  ["objective", ["Objectives", "Goal", "Goals", "Current Goal", "Current Objective"]],
  ["currentstate", ["State", "Status", "Current Status"]],
  ["nextaction", ["Next Actions", "Next Step", "Next Steps", "What's Next", "What Is Next"]],
]);

/** A heading's claim to start a section. */
export interface Claim {
  /** The section's name as the policy spells it. */
  section: string;
  by: "name" | "alias" | "ending";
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
  private readonly endingLengths = new Set<number>();
  private readonly byLiteralKey = new Map<string, string>();

  constructor({ requiredSections, aliases }: SectionRules) {
    const ownAliases = Object.entries(aliases).map(([name, list]) => ({ key: tableKey(name), list }));
    for (const section of requiredSections) {
      if (this.byLiteralKey.has(literalKey(section))) continue;
      this.byLiteralKey.set(literalKey(section), section);
      this.learn(this.names, section, section);
      const key = tableKey(section);
      const own = ownAliases.flatMap((entry) => (entry.key === key ? entry.list : []));
      for (const alias of [...(BUILT_IN_ALIASES.get(key) ?? []), ...own]) this.learn(this.aliases, alias, section);
    }
    this.sections = [...this.byLiteralKey.values()];
  }

  /** The sections that a heading may start, the best claim first. */
  claimsOf(heading: string): Claim[] {
    const byAlias: Claim[] = [];
    const byEnding: Claim[] = [];
    const readings = readHeading(heading).map(({ name, content }) => {
      const words = nameWords(name);
      return { name, content, words, key: words.join("") };
    });
    for (const { name, words, key } of readings) {
      // `Objective: ✅` has one key with its tail and without, and only the shorter reading sees the content.
      const content = readings.findLast((reading) => reading.key === key)?.content ?? "";
      const section = this.sectionNamed(name, key);
      if (section !== undefined) return [{ section, by: "name", content }];
      for (const section of this.sectionsAliased(name, key, words)) byAlias.push({ section, by: "alias", content });
      for (const section of this.sectionsEnding(words)) byEnding.push({ section, by: "ending", content });
    }
    return byEnding.length === 0 ? byAlias : [...byAlias, ...byEnding];
  }

  /** The keys of a section's name and aliases. */
  keysOf(section: string): string[] {
    return [...this.names, ...this.aliases].filter(([, owners]) => owners.includes(section)).map(([key]) => key);
  }

  private learn(table: Map<string, string[]>, name: string, section: string): void {
    const words = nameWords(name);
    const key = words.join("") || literalKey(name);
    addOwner(table, key, section);
    if (words.length < 2) return;
    addOwner(this.endings, key, section);
    this.endingLengths.add(words.length);
  }

  private sectionNamed(name: string, key: string): string | undefined {
    const sections = this.names.get(key || literalKey(name));
    if (sections === undefined || sections.length === 1) return sections?.[0];
    return this.byLiteralKey.get(literalKey(name)) ?? sections[0];
  }

  private sectionsAliased(name: string, key: string, words: readonly string[]): readonly string[] {
    const isCurrentState = words.length === 3 && words[0] === "current" && /^stat(?:e|us)$/.test(words[2] ?? "");
    return this.aliases.get(key || literalKey(name)) ?? (isCurrentState ? this.names.get("currentstate") : []) ?? [];
  }

  private sectionsEnding(words: readonly string[]): string[] {
    const sections: string[] = [];
    for (const length of this.endingLengths) {
      if (length < words.length) sections.push(...(this.endings.get(words.slice(-length).join("")) ?? []));
    }
    return sections;
  }
}

/** A name of nothing but emoji has no words, and goes by its literal key. */
function tableKey(name: string): string {
  return nameKey(name) || literalKey(name);
}

function addOwner(table: Map<string, string[]>, key: string, section: string): void {
  const owners = table.get(key) ?? [];
  if (!owners.includes(section)) table.set(key, [...owners, section]);
}
