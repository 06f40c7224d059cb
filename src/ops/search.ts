import { Failure } from "../base/failure";
import { safeLine, shorten } from "../base/text";
import { describeAge, parseSince, parseTime } from "../base/time";
import type { World } from "../base/world";
import { textFinder, type FoundLine } from "../note/find-text";
import type { SectionRules } from "../note/rules";
import { sectionLines } from "../note/sections";
import { DEFAULT_POLICY } from "../policy/policy";
import { idOfName, suffixOfId } from "../record/name";
import { maskLikelySecrets } from "../secrets/likely";
import { openRecord, readCatalog, type Catalog } from "../store/catalog";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { skimRecords, type SkimmedRecord } from "../store/skim";
import { viewBranch } from "./branch-view";
import { openWorkspace, type Workspace } from "./workspace";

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
  const workspace = openWorkspace(world);
  const catalog = readCatalog(workspace.store);
  const branch = options.branch === undefined ? undefined : branchFilter(workspace, catalog, options.branch);
  const linesIn = lineFinder(
    options,
    section === undefined ? DEFAULT_POLICY : await loadPolicyOrDefaults(workspace.store),
  );

  // One hit beyond the limit tells that there are more.
  const newest = new NewestHits(limit + 1);
  for (const record of skimRecords(catalog)) {
    if (record.createdAt < since || !newest.hasRoomFor(record.createdAt)) continue;
    if (branch && !branch.names.includes(record.branch)) continue;
    const lines = linesIn(record.note);
    if (lines.length === 0 || (branch && !branch.owns(record))) continue;
    newest.add(
      record.createdAt,
      lines.map((line) => hitOf(record, line, options.branch)),
    );
  }
  const hits = newest.all();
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
  // Every hit's time was checked when its record was read.
  const ageOf = ({ created_at }: SearchHit): string =>
    describeAge(created_at.endsWith("Z") ? Date.parse(created_at) : (parseTime(created_at) ?? now), now);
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
  { name, branch, created_at, teammate }: SkimmedRecord,
  { line, text }: FoundLine,
  asked = branch,
): SearchHit {
  const renamed_to = asked === branch ? undefined : asked;
  return { id: idOfName(name), branch, renamed_to, created_at, teammate, line, text };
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

/** A renamed branch owns the records under its earlier names only up to the rename, which takes a whole header to tell. */
function branchFilter(
  workspace: Workspace,
  catalog: Catalog,
  branch: string,
): { names: readonly string[]; owns: (record: SkimmedRecord) => boolean } {
  const { lineage } = viewBranch(workspace, branch, catalog);
  const owns = ({ name }: SkimmedRecord): boolean => {
    const record = openRecord(catalog, name)?.record;
    return record !== undefined && lineage.kinship(record) !== "none";
  };
  return { names: lineage.names, owns };
}

/** The hits of the newest records, and no more records than it takes to have `wanted` of them. */
class NewestHits {
  private readonly records: { createdAt: number; hits: SearchHit[] }[] = [];
  private count = 0;

  constructor(private readonly wanted: number) {}

  /** Records come by falling name, so of two from the same second the earlier to come is the newer. */
  hasRoomFor(createdAt: number): boolean {
    return this.count < this.wanted || createdAt > (this.records.at(-1)?.createdAt ?? -Infinity);
  }

  add(createdAt: number, hits: SearchHit[]): void {
    const { records } = this;
    records.splice(records.findLastIndex((record) => record.createdAt >= createdAt) + 1, 0, { createdAt, hits });
    this.count += hits.length;
    while (this.count - (records.at(-1)?.hits.length ?? 0) >= this.wanted)
      this.count -= records.pop()?.hits.length ?? 0;
  }

  all(): SearchHit[] {
    return this.records.flatMap(({ hits }) => hits);
  }
}
