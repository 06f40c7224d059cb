// The check before a record leaves the machine. It is large, so it is loaded with `import()`.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { findLikelySecrets, onLines, type LikelySecret } from "./likely";

/** As much of secretlint's rule interface as its scanners use. */
interface Scanner {
  create: (
    context: { createTranslator: () => () => undefined; report: (hit: { range: readonly number[] }) => void },
    options: object,
  ) => { file: (source: { content: string; filePath: string; ext: string }) => void | Promise<void> };
}

// One rule of the preset obeys `secretlint-disable` comments, but only the user may let a secret out, not a note.
// Two take `postgres:postgres@localhost` for a secret, and our own forms find the real passwords in URLs.
const SCANNERS = rules
  .filter(({ meta }) => !/-(?:filter-comments|basicauth|database-connection-string)$/.test(meta.id))
  .map((rule) => ({ name: rule.meta.id.replace(/^.*-rule-/, ""), scanner: rule as unknown as Scanner }));

/** Each line on which secretlint's recommended rules or our own forms see a secret, once, and never the value. */
export async function findOutgoingSecrets(text: string): Promise<LikelySecret[]> {
  const kinds = new Map<number, string>();
  for (const { line, kind } of [...findLikelySecrets(text), ...(await secretlintHits(text))]) {
    if (!kinds.has(line)) kinds.set(line, kind);
  }
  return Array.from(kinds, ([line, kind]) => ({ line, kind })).sort((left, right) => left.line - right.line);
}

/** Runs the rules without secretlint's engine, whose profiler keeps every call and searches them all at the next. */
async function secretlintHits(content: string): Promise<LikelySecret[]> {
  const hits: { start: number; kind: string }[] = [];
  for (const { name, scanner } of SCANNERS) {
    const report = ({ range: [start = 0] }: { range: readonly number[] }): void =>
      void hits.push({ start, kind: `secretlint's ${name} rule` });
    // A rule's own message would quote the secret.
    const createTranslator = () => (): undefined => undefined;
    await scanner.create({ createTranslator, report }, {}).file({ content, filePath: "record.md", ext: ".md" });
  }
  hits.sort((left, right) => left.start - right.start);
  return onLines(content, hits);
}
