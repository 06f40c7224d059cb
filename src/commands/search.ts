import { Failure } from "../base/failure";
import { compareText, counted, safeLine, shorten } from "../base/text";
import { isoSeconds, parseSince } from "../base/time";
import type { World } from "../base/world";
import { ageOf } from "../briefing/facts";
import { textFinder, type FoundLine } from "../note/find-text";
import { sectionLines } from "../note/sections";
import type { SectionRules } from "../note/vocabulary";
import { DEFAULT_POLICY } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { readNote } from "../store/catalog";
import { keepsOf, policyOf } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { asLines } from "../system/process";
import { withTranscripts } from "../work/adopt";
import { openWork } from "../work/caller";
import { everyRecord, type Work } from "../work/read";
import { isCallersTurn, wordsReader } from "../work/words";
import type { Invocation, Outcome } from "./command";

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
  /** Of a hit in a conversation: its thread, the number that `log --turn` takes, and whose words they are. */
  thread?: string;
  turn?: number;
  said_by?: "user" | "agent";
}

export interface SearchResult {
  hits: SearchHit[];
  /** The limit left some out. */
  more: boolean;
}

const DEFAULT_LIMIT = 50;
const MAX_BRANCH_WIDTH = 32;

/** The lines that hold the text: the newest record or turn first, and within one from the top. */
export async function searchHandovers(world: World, options: SearchOptions): Promise<SearchResult> {
  const { text, section, limit, branch: asked } = options;
  if (text.trim() === "" || /[\r\n]/.test(text)) {
    throw new Failure("usage", "the text to find is empty, or has more than one line", {
      hint: "give a word, or a few that stand on one line",
    });
  }
  const since = options.since === undefined ? -Infinity : parseSince(options.since, world.now());
  const work = await openWork(world);
  const linesIn = lineFinder(options, section === undefined ? DEFAULT_POLICY : policyOf(work));
  const hits: SearchHit[] = [];
  for (const { id, at, entry } of everyRecord(work, asked)) {
    // One hit beyond the limit tells that there are more.
    const note = hits.length <= limit && at >= since && readNote(work.catalog, entry.name);
    const { branch } = entry.header;
    const renamed_to = asked === branch ? undefined : asked;
    for (const line of note ? linesIn(note) : [])
      hits.push({ id, branch, renamed_to, created_at: isoSeconds(at), teammate: entry.teammate, ...line });
  }
  const inTurns = section === undefined ? searchTurns(work, options, since) : [];
  const all = [...hits, ...inTurns];
  if (inTurns.length > 0) all.sort((left, right) => compareText(right.created_at, left.created_at));
  return { hits: all.slice(0, limit), more: all.length > limit };
}

/** Newest first, and no further thread is read once the limit is passed. A conversation is always masked. */
function searchTurns(stored: Work, { text, branch: asked, limit }: SearchOptions, since: number): SearchHit[] {
  if (!keepsOf(stored).replies) return [];
  const work = withTranscripts(stored, { isThorough: true });
  const wordsOf = wordsReader(work);
  const linesIn = lineFinder({ text, limit, masked: true }, DEFAULT_POLICY);
  const hits: SearchHit[] = [];
  for (const thread of work.threads) {
    const { branch, teammate, newest } = thread;
    if (hits.length > limit || thread.turns.length === 0 || newest.at < since || (asked ?? branch) !== branch) continue;
    for (const turn of wordsOf(thread).turns.reverse()) {
      // The prompt that asks for the search has the text too.
      if (turn.at < since || isCallersTurn(work, turn)) continue;
      const { id } = turn.steps.at(-1) ?? newest;
      const about = { id, branch, created_at: isoSeconds(turn.at), teammate, thread: thread.id, turn: turn.number };
      const add = (said_by: "user" | "agent", said = ""): void => {
        for (const line of linesIn(said)) hits.push({ ...about, said_by, ...line });
      };
      for (const prompt of turn.prompts) add("user", prompt.text);
      for (const said of [...turn.results, turn.plan, turn.reply]) add("agent", said);
    }
  }
  return hits;
}

function lineFinder(
  { text, section, limit, masked }: SearchOptions,
  rules: SectionRules,
): (note: string) => FoundLine[] {
  const find = textFinder(text);
  return (stored) => {
    // Masking and finding sections cost far more than looking for the text.
    if ((masked || section !== undefined) && find(stored)[Symbol.iterator]().next().done) return [];
    const note = masked ? maskLikelySecrets(stored) : stored;
    const ranges = section === undefined ? undefined : sectionLines(note, section, rules);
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

/** Each hit as one safe line, in columns. */
export function hitLines(hits: readonly SearchHit[], now: number): string[] {
  const rows = hits.map((hit) => ({ hit, branch: branchLabel(hit), age: ageOf(hit, now) }));
  const widest = (key: "branch" | "age"): number => rows.reduce((width, row) => Math.max(width, row[key].length), 0);
  const [branchWidth, ageWidth] = [Math.min(widest("branch"), MAX_BRANCH_WIDTH), widest("age")];
  return rows.map(({ hit: { id, line, text, turn, said_by = "" }, branch, age }) => {
    const where = turn === undefined ? line : `turn ${turn}, ${said_by}`;
    return safeLine(`${suffixOfId(id)}  ${branch.padEnd(branchWidth)}  ${age.padStart(ageWidth)}  ${where}: ${text}`);
  });
}

function branchLabel({ branch, renamed_to: now, teammate }: SearchHit): string {
  const name = now === undefined ? shorten(branch, 120) : `${shorten(now, 120)} (was ${shorten(branch, 120)})`;
  return teammate === undefined ? name : `${name} (from ${teammate})`;
}

export async function run({ world, flags, operands: [text = ""] }: Invocation): Promise<Outcome> {
  const result = await searchHandovers(world, {
    text,
    branch: flags.text("branch"),
    section: flags.text("section"),
    since: flags.text("since"),
    limit: flags.count("limit") ?? DEFAULT_LIMIT,
  });
  const { hits, more } = result;
  if (hits.length === 0) return { json: result, text: "", remarks: ["no hits"] };
  const remarks = more ? [`showing the newest ${counted(hits.length, "hit")}; a higher --limit shows more`] : [];
  return { json: result, text: flags.has("json") ? "" : asLines(hitLines(hits, world.now())), remarks };
}
