import { Failure } from "../base/failure";
import { compareText, counted, safeLine, shorten } from "../base/text";
import { describeAge, isoSeconds, parseSince } from "../base/time";
import type { World } from "../base/world";
import { textFinder, type FoundLine } from "../note/find-text";
import { sectionLines } from "../note/sections";
import type { SectionRules } from "../note/vocabulary";
import { DEFAULT_POLICY } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { readNoteBytes } from "../store/catalog";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { asLines } from "../system/process";
import { everyRecord, readWork } from "../work/read";
import type { RecordStep } from "../work/thread";
import type { Invocation, Outcome } from "./command";
import type { SearchHit, SearchOptions } from "./search-turns";

export interface SearchResult {
  hits: SearchHit[];
  /** The limit left some out. */
  more: boolean;
}

/** The lines that hold the text: the newest record or turn first, and within one from the top. */
export async function searchHandovers(world: World, options: SearchOptions): Promise<SearchResult> {
  const { text, section, limit } = options;
  if (text.trim() === "" || /[\r\n]/.test(text)) {
    throw new Failure("usage", "the text to find is empty, or has more than one line", {
      hint: "give a word, or a few that stand on one line",
    });
  }
  const since = options.since === undefined ? -Infinity : parseSince(options.since, world.now());
  const work = await readWork(openWorkspace(world));
  const linesIn = lineFinder(options, section === undefined ? DEFAULT_POLICY : await loadPolicyOrDefaults(work.store));
  const inNotes: SearchHit[] = [];
  for (const record of everyRecord(work, options.branch)) {
    // One hit beyond the limit tells that there are more.
    if (inNotes.length > limit) break;
    const note = record.at >= since ? readNoteBytes(work.catalog, record.entry.name) : undefined;
    for (const line of note ? linesIn(note) : []) inNotes.push(hitOf(record, line, options.branch));
  }
  const inTurns = section === undefined ? await (await import("./search-turns")).searchTurns(work, options, since) : [];
  const hits =
    inTurns.length === 0
      ? inNotes
      : [...inNotes, ...inTurns].sort((left, right) => compareText(right.created_at, left.created_at));
  return { hits: hits.slice(0, limit), more: hits.length > limit };
}

/** Each hit as one safe line, in columns. */
export function hitLines(hits: readonly SearchHit[], now: number): string[] {
  const labels = new Map<string, string>();
  const labelOf = (hit: SearchHit): string => {
    const key = `${hit.branch} ${hit.renamed_to ?? ""} ${hit.teammate ?? ""}`;
    const label = labels.get(key) ?? branchLabel(hit);
    labels.set(key, label);
    return label;
  };
  const ageOf = ({ created_at }: SearchHit): string => describeAge(Date.parse(created_at), now);
  const rows = hits.map((hit) => ({ hit, branch: labelOf(hit), age: ageOf(hit) }));
  const widest = (key: "branch" | "age"): number => rows.reduce((width, row) => Math.max(width, row[key].length), 0);
  const [branchWidth, ageWidth] = [Math.min(widest("branch"), 32), widest("age")];
  return rows.map(({ hit: { id, line, text, turn, said_by }, branch, age }) =>
    safeLine(
      `${suffixOfId(id)}  ${branch.padEnd(branchWidth)}  ${age.padStart(ageWidth)}  ${turn === undefined ? line : `turn ${turn}, ${said_by ?? ""}`}: ${text}`,
    ),
  );
}

function branchLabel({ branch, renamed_to: now, teammate }: SearchHit): string {
  const name = now === undefined ? shorten(branch, 120) : `${shorten(now, 120)} (was ${shorten(branch, 120)})`;
  return teammate === undefined ? name : `${name} (from ${teammate})`;
}

function hitOf(
  { id, at, entry: { header, teammate } }: RecordStep,
  { line, text }: FoundLine,
  asked = header.branch,
): SearchHit {
  const renamed_to = asked === header.branch ? undefined : asked;
  return { id, branch: header.branch, renamed_to, created_at: isoSeconds(at), teammate, line, text };
}

function lineFinder(
  { text, section, limit, masked }: SearchOptions,
  rules: SectionRules,
): (note: Buffer) => FoundLine[] {
  const find = textFinder(text);
  return (stored) => {
    // Masking and finding sections cost far more than looking for the text.
    if ((masked || section !== undefined) && find(stored)[Symbol.iterator]().next().done) return [];
    const note = masked ? Buffer.from(maskLikelySecrets(stored.toString())) : stored;
    const ranges = section === undefined ? undefined : sectionLines(note.toString(), section, rules);
    const lines: FoundLine[] = [];
    let range = 0;
    for (const found of find(note)) {
      while (found.line > (ranges?.[range]?.last ?? Infinity)) range++;
      if (ranges && found.line < (ranges[range]?.first ?? Infinity)) continue;
      if (lines.push(found) > limit) break;
    }
    return lines;
  };
}

const DEFAULT_LIMIT = 50;

export async function run({ world, flags, operands: [text = ""] }: Invocation): Promise<Outcome> {
  const result = await searchHandovers(world, {
    text,
    branch: flags.text("branch"),
    section: flags.text("section"),
    since: flags.text("since"),
    limit: flags.count("limit") ?? DEFAULT_LIMIT,
  });
  const { hits, more } = result;
  const cut = `showing the newest ${counted(hits.length, "hit")}; a higher --limit shows more`;
  return {
    json: result,
    text: flags.has("json") ? "" : asLines(hitLines(hits, world.now())),
    remarks: hits.length === 0 ? ["no hits"] : more ? [cut] : [],
  };
}
