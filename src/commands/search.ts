import { callerKey } from "../base/conversation";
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
import { loadPolicyOrDefaults, readKeeps } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { asLines } from "../system/process";
import { withTranscripts } from "../work/adopt";
import { identifyCaller } from "../work/caller";
import { everyRecord, readWork, type Work } from "../work/read";
import type { RecordStep } from "../work/thread";
import { wordsReader } from "../work/words";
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
  const inTurns = section === undefined ? await searchTurns(work, options, since) : [];
  const hits = [...inNotes, ...inTurns];
  if (inTurns.length > 0) hits.sort((left, right) => compareText(right.created_at, left.created_at));
  return { hits: hits.slice(0, limit), more: hits.length > limit };
}

/** Newest first, and at most one more than the limit for each thread that is read. A conversation is always masked. */
async function searchTurns(stored: Work, { text, branch, limit }: SearchOptions, since: number): Promise<SearchHit[]> {
  const keeps = await readKeeps(stored);
  if (!keeps.replies) return [];
  const caller = identifyCaller(stored);
  const work = withTranscripts(stored, { caller, isThorough: true });
  const wordsOf = wordsReader(work, keeps);
  const find = lineFinder({ text, limit, masked: true }, DEFAULT_POLICY);
  const linesIn = (said: string | undefined): FoundLine[] => (said === undefined ? [] : find(Buffer.from(said)));
  const hits: SearchHit[] = [];
  for (const thread of work.threads) {
    if (hits.length > limit) break;
    if (thread.turns.length === 0 || thread.newest.at < since || (branch !== undefined && thread.branch !== branch))
      continue;
    for (const turn of wordsOf(thread).turns.reverse()) {
      // The prompt that asks for the search has the text too.
      const isAsking =
        turn.conversation !== undefined && turn.conversation === callerKey(work.caller) && turn.ending === undefined;
      if (turn.at < since || isAsking) continue;
      const about = {
        id: (turn.steps.at(-1) ?? thread.newest).id,
        branch: thread.branch,
        created_at: isoSeconds(turn.at),
        teammate: thread.teammate,
        thread: thread.id,
        turn: turn.number,
      };
      for (const line of turn.prompts.flatMap((prompt) => linesIn(prompt.text)))
        hits.push({ ...about, said_by: "user", ...line });
      for (const line of [...turn.results, turn.plan, turn.reply].flatMap(linesIn))
        hits.push({ ...about, said_by: "agent", ...line });
    }
  }
  return hits;
}

/** Each hit as one safe line, in columns. */
export function hitLines(hits: readonly SearchHit[], now: number): string[] {
  const ageOf = ({ created_at }: SearchHit): string => describeAge(Date.parse(created_at), now);
  const rows = hits.map((hit) => ({ hit, branch: branchLabel(hit), age: ageOf(hit) }));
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
