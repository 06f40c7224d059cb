import { Failure } from "../base/failure";
import { counted, safeLine, shorten } from "../base/text";
import { describeAge, isoSeconds, parseSince } from "../base/time";
import type { World } from "../base/world";
import { textFinder, type FoundLine } from "../note/find-text";
import { sectionLines } from "../note/sections";
import type { SectionRules } from "../note/vocabulary";
import { gatherThreads, type Gathered } from "../ops/threads/gather";
import { DEFAULT_POLICY } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { readNoteBytes } from "../store/catalog";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { idOfName, suffixOfId } from "../store/record";
import { folderHolds } from "../store/record-folders";
import type { RecordEntry } from "../store/record-list";
import { openWorkspace } from "../store/workspace";
import { asLines } from "../system/process";
import type { Invocation, Outcome } from "./command";
import { everyRecord } from "./list";

export interface SearchOptions {
  text: string;
  branch?: string;
  section?: string;
  /** A span such as `7d`, or an ISO time. */
  since?: string;
  /** The most hits. */
  limit: number;
  /** Search the notes as a model may see them: with likely secrets masked. */
  masked?: boolean;
}

export interface SearchHit extends FoundLine {
  id: string;
  branch: string;
  created_at: string;
  teammate?: string;
  /** The branch that was asked for, when the record stands under a former name of it. */
  renamed_to?: string;
}

export interface SearchResult {
  hits: SearchHit[];
  /** The limit left some out. */
  more: boolean;
}

/** The lines that hold the text: the newest record first, and within one from the top. */
export async function searchHandovers(world: World, options: SearchOptions): Promise<SearchResult> {
  const { text, section, limit } = options;
  if (text.trim() === "" || /[\r\n]/.test(text)) {
    throw new Failure("usage", "the text to find is empty, or has more than one line", {
      hint: "give a word, or a few that stand on one line",
    });
  }
  const since = options.since === undefined ? -Infinity : parseSince(options.since, world.now());
  const gathered = gatherThreads(openWorkspace(world));
  const linesIn = lineFinder(
    options,
    section === undefined ? DEFAULT_POLICY : await loadPolicyOrDefaults(gathered.store),
  );

  const hits: SearchHit[] = [];
  for (const { among, entry } of everyRecord(gathered, options.branch)) {
    // One hit beyond the limit tells that there are more.
    if (hits.length > limit) break;
    const note = entry.createdAt >= since ? readNoteBytes(among.catalog, entry.name) : undefined;
    for (const line of note ? linesIn(note) : []) hits.push(hitOf(among, entry, line, options.branch));
  }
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
  return rows.map(({ hit: { id, line, text }, branch, age }) =>
    safeLine(`${suffixOfId(id)}  ${branch.padEnd(branchWidth)}  ${age.padStart(ageWidth)}  ${line}: ${text}`),
  );
}

function branchLabel({ branch, renamed_to: now, teammate }: SearchHit): string {
  const name = now === undefined ? shorten(branch, 120) : `${shorten(now, 120)} (was ${shorten(branch, 120)})`;
  return teammate === undefined ? name : `${name} (from ${teammate})`;
}

function hitOf(
  { catalog }: Gathered,
  { name, createdAt, filing: { branch } }: RecordEntry,
  { line, text }: FoundLine,
  asked = branch,
): SearchHit {
  const teammate = catalog.folders.find((folder) => folderHolds(folder, name))?.teammate;
  const renamed_to = asked === branch ? undefined : asked;
  return { id: idOfName(name), branch, renamed_to, created_at: isoSeconds(createdAt), teammate, line, text };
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
