// The check before a record leaves the machine. It is large, so it is loaded with `import()`.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { findLikelySecrets, type LikelySecret, type Span } from "./likely";

type Report = (hit: { range: [number, number] }) => unknown;

/** As much of secretlint's interface as its rules use. */
interface Rule {
  create: (context: object, options: object) => { file: (source: object) => unknown };
}

// One rule of the preset obeys `secretlint-disable` comments, but only the user may let a secret out, not a note.
// Two take `postgres:postgres@localhost` for a secret, and our own forms find the real passwords in URLs.
const RULES = rules.filter(({ meta }) => !/-(?:filter-comments|basicauth|database-connection-string)$/.test(meta.id));

/** Each line on which secretlint's recommended rules or our own forms see a secret, once, and never the value. */
export async function findOutgoingSecrets(content: string): Promise<LikelySecret[]> {
  const hits: Span[] = [];
  // The rules run without secretlint's engine, whose profiler keeps every call and searches them all at the next.
  for (const rule of RULES) {
    const kind = `secretlint's ${rule.meta.id.replace(/^.*-rule-/, "")} rule`;
    const report: Report = ({ range: [start, end] }) => hits.push({ start, end, kind });
    // A rule's own message would quote the secret.
    const scanner = (rule as unknown as Rule).create({ createTranslator: () => () => undefined, report }, {});
    await scanner.file({ content, filePath: "record.md", ext: ".md" });
  }
  return findLikelySecrets(content, hits);
}
