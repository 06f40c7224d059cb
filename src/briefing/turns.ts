// A thread's turns as text, and what gives way when they do not fit. The later word always outlasts the earlier.
import { HOST_TITLES, isHost, type Prompt } from "../base/conversation";
import type { LoggedTurn } from "../base/results";
import { bothEnds, byteLength, safeLine, shorten, withErrors } from "../base/text";
import { describeAge, HOUR, isoSeconds } from "../base/time";
import { maskedOutput, maskedWithin, maskLikelySecrets } from "../secrets/likely";
import { isBareReply } from "../work/notes";
import { filesOf } from "../work/thread";
import type { TurnWithWords } from "../work/words";
import { quoteLines } from "./note-blocks";

type Kind = "heading" | "prompt" | "result" | "plan" | "reply" | "facts";

/** One text of a turn. A part with a title is somebody's words, and is quoted under that. */
interface Part {
  kind: Kind;
  title?: string;
  text: string;
  prompt?: Prompt;
  /** The bytes that it is held to, what is left of it then, and that as it is printed. */
  limit: number;
  shown: string;
  printed: string;
}

interface Row {
  turn: TurnWithWords;
  parts: Part[];
}

interface TurnsOptions {
  now: number;
  /** Its files and its ending, a line each. */
  factsOf: (turn: TurnWithWords) => string[];
  /** The command that prints a turn whole, without its number. */
  command?: string;
  /** Places the thread's newest note among the turns. */
  noteOrder?: number;
}

const PROMPT_TITLES = {
  prompt: "User",
  queued: "User, in mid-turn",
  answer: "User, answering",
  remark: "User, on a tool call",
};
const SHRUNK: Partial<Record<Kind, number>> = { prompt: 2000, result: 500, plan: 4000, reply: 300 };
const MAX_ABOUT_BYTES = 600;
/** No turn is shorter, so no budget holds more of them than this allows. */
const MIN_TURN_BYTES = 16;
/** For the line that names what was cut. */
const NOTICE_BYTES = 260;

/** A budget of Infinity cuts nothing. */
export function fitTurns(
  all: readonly TurnWithWords[],
  budget: number,
  options: TurnsOptions,
): { text: string; turns: LoggedTurn[]; isCut: boolean } {
  const turns = all.slice(-Math.ceil(budget / MIN_TURN_BYTES));
  const newestPlan = turns.findLast(({ plan }) => plan);
  let rows = turns.map((turn, index): Row => {
    const parts = [
      newPart("heading", headingOf(turn, turns[index - 1], options), budget),
      ...wordsOf({ ...turn, plan: turn === newestPlan ? turn.plan : undefined }, budget),
      newPart("facts", options.factsOf(turn).join("\n"), budget),
    ];
    return { turn, parts: parts.filter(({ text }) => text !== "") };
  });
  rows = cutToFit(rows, budget, rows.length < all.length);
  // Masking is slow, and most of a long conversation is left out. It may make a text longer, so all is fitted again.
  for (const part of partsOf(rows, "prompt", "result", "plan", "reply").filter(({ limit }) => limit > 0)) {
    const text = budget === Infinity ? maskLikelySecrets(part.text) : maskedWithin(part.text, Infinity);
    if (text !== part.text) holdTo(Object.assign(part, { text }), part.limit);
  }
  rows = cutToFit(rows, budget, rows.length < all.length);

  const gone = all.slice(0, all.length - rows.length);
  const cut = rows.filter(isShortened).map(({ turn }) => turn);
  const lacking = [gone[0] && `${numbered(gone)} left out`, cut[0] && `${numbered(cut)} shortened`].filter(Boolean);
  const notice = `Cut to fit: ${lacking.join("; ")}. \`${options.command ?? ""} N\` prints one whole.\n\n`;
  // The first that is shown says whose it is.
  const [first] = rows;
  if (gone[0] && first?.parts[0]?.printed) first.parts[0].printed = `${headingOf(first.turn, undefined, options)}\n`;
  const text = rows.map(({ parts }) => `${parts.map(({ printed }) => printed).join("")}\n`).join("");
  const isCut = lacking.length > 0;
  return {
    text: isCut && byteLength(notice + text) <= budget ? notice + text : text,
    turns: rows.map(asLogged),
    isCut,
  };
}

/** Holds the parts to their limits, and returns the rows that stay. */
function cutToFit(rows: Row[], budget: number, lacksTurns: boolean): Row[] {
  const sizeOf = ({ parts }: Row): number => parts.reduce((sum, { printed }) => sum + byteLength(printed), 1);
  let size = rows.reduce((sum, row) => sum + sizeOf(row), 0);
  if (size <= budget && !lacksTurns && !rows.some(isShortened)) return rows;
  const room = budget - Math.min(NOTICE_BYTES, budget / 4);
  /** Holds each part to no less than `least`, in turn, until all fits. */
  const shrink = (parts: readonly Part[], least?: number): void => {
    for (const part of size > room ? parts : []) {
      const [bytes, before] = [byteLength(part.shown), byteLength(part.printed)];
      const limit = least === 0 ? 0 : Math.max(least ?? SHRUNK[part.kind] ?? 0, bytes - Math.ceil(size - room) - 8);
      if (size > room && limit < bytes) size += byteLength(holdTo(part, limit).printed) - before;
    }
  };
  const lastReply = partsOf(rows, "reply").slice(-1);
  const earlier = (some: Row[], ...kinds: Kind[]): Part[] =>
    partsOf(some, ...kinds).filter((part) => part !== lastReply[0]);
  // "2" means nothing without the question before it.
  const isAsking = (_: Row, index: number): boolean => {
    const answer = rows[index + 1]?.turn.prompts[0];
    return answer?.kind === "prompt" && isBareReply(answer.text);
  };
  const [asking, others] = [rows.filter(isAsking), rows.filter((row, index) => !isAsking(row, index))];
  const changing = others.filter(({ turn }) => turn.steps.some(({ files }) => files.size > 0));

  shrink(partsOf(rows, "prompt", "result", "plan"));
  shrink(earlier([...changing, ...others], "reply"));
  shrink(earlier(asking, "reply"), 1000);
  shrink(lastReply, 4000);
  // The thread's own lines name all of its files.
  shrink(earlier(others.slice(0, -1), "reply", "result", "facts"), 0);
  shrink(earlier(asking, "reply"));
  shrink(earlier(rows, "reply", "result"), 0);

  const newestPrompt = rows.findLastIndex(({ turn }) => turn.prompts.length > 0);
  const mayGo = rows.slice(0, newestPrompt < 0 ? -1 : newestPrompt);
  let gone = 0;
  while (size > room && gone < mayGo.length) size -= sizeOf(mayGo[gone++] as Row);
  // What is left of a small budget goes to the newest prompt.
  const kept = rows.slice(gone);
  const prompts = partsOf(kept, "prompt");
  shrink(partsOf(kept, "reply", "plan"), SHRUNK.reply);
  shrink(prompts, 100);
  shrink([...partsOf(kept, "plan", "reply"), ...prompts.slice(0, -1), ...partsOf(kept, "heading", "facts")], 0);
  shrink(prompts, 24);
  return kept;
}

function partsOf(rows: readonly Row[], ...kinds: Kind[]): Part[] {
  return rows.flatMap(({ parts }) => parts.filter(({ kind }) => kinds.includes(kind)));
}

function isShortened({ parts }: Row): boolean {
  return parts.some(({ title, text, shown }) => title && shown !== text);
}

/** As in `turns 1-3, 7`. */
function numbered(turns: readonly TurnWithWords[]): string {
  const firsts = turns.filter(({ number }, index) => turns[index - 1]?.number !== number - 1);
  const lasts = turns.filter(({ number }, index) => turns[index + 1]?.number !== number + 1);
  const runs = firsts.map((first, index) => [...new Set([first.number, lasts[index]?.number])].join("-"));
  return shorten(`turn${turns.length === 1 ? "" : "s"} ${runs.join(", ")}`, 120);
}

function headingOf(
  turn: TurnWithWords,
  before: TurnWithWords | undefined,
  { now, noteOrder = -Infinity }: TurnsOptions,
): string {
  const isNewWorker = !before || before.conversation !== turn.conversation || turn.at - before.endedAt > 6 * HOUR;
  const who = ` (${isHost(turn.agent) ? `${HOST_TITLES[turn.agent]}, ` : ""}${describeAge(turn.at, now)})`;
  const isAfterNote = turn.order > noteOrder && noteOrder > (before?.order ?? -Infinity);
  return `${isAfterNote ? "The note was written before this turn.\n" : ""}Turn ${turn.number}${isNewWorker ? who : ""}`;
}

function wordsOf({ prompts, results, plan = "", reply = "" }: TurnWithWords, budget: number): Part[] {
  const aboutBytes = budget === Infinity ? budget : Math.min(MAX_ABOUT_BYTES, budget / 8);
  return [
    ...prompts.map(({ kind, text, about: whole }) => {
      const about = whole && maskedWithin(whole, aboutBytes);
      const title = safeLine(`${PROMPT_TITLES[kind]}${about ? ` ${JSON.stringify(about)}` : ""}:`);
      return { ...newPart("prompt", text, budget, title), prompt: { kind, text, about } };
    }),
    ...results.map((result) => newPart("result", result, budget, "Sub-agent:")),
    newPart("plan", plan, budget, "The plan that the user approved:"),
    newPart("reply", reply, budget, "Agent:"),
  ];
}

function newPart(kind: Kind, text: string, limit: number, title?: string): Part {
  return holdTo({ kind, title, text: text.trim(), limit, shown: "", printed: "" }, limit);
}

function holdTo(part: Part, limit: number): Part {
  const { kind, title, text } = part;
  const cut = kind === "prompt" ? withErrors : bothEnds;
  const shown = limit === 0 ? "" : cut(text, limit);
  const printed = shown && `${title ? [title, ...quoteLines(shown)].join("\n") : shown}\n`;
  return Object.assign(part, { limit, shown, printed });
}

function asLogged({ turn, parts }: Row): LoggedTurn {
  const left = parts.filter(({ shown }) => shown !== "");
  const texts = (wanted: Kind): string[] => left.flatMap(({ kind, shown }) => (kind === wanted ? shown : []));
  const prompts = left.flatMap(({ prompt, shown }) => (prompt ? { ...prompt, text: shown } : []));
  const [[plan], [reply]] = [texts("plan"), texts("reply")];
  return loggedTurn({ ...turn, prompts, results: texts("result"), plan, reply }, (masked) => masked);
}

/** The turn as JSON gives it. */
export function loggedTurn(turn: TurnWithWords, mask = maskLikelySecrets): LoggedTurn {
  return {
    number: turn.number,
    id: turn.steps.at(-1)?.id ?? null,
    agent: turn.agent,
    created_at: isoSeconds(turn.at),
    prompts: turn.prompts.map(({ kind, text, about }) => ({ kind, text: mask(text), about: about && mask(about) })),
    reply: turn.reply === undefined ? null : mask(turn.reply),
    results: turn.results.map(mask),
    plan: turn.plan === undefined ? null : mask(turn.plan),
    files: filesOf(turn.steps),
    ending: turn.ending ?? null,
  };
}

/** A turn's last commands, and if the very last failed, why. Older failures are nearly all noise. */
export function commandLines({ commands }: TurnWithWords, bytes: number): string[] {
  const lines = commands.flatMap(({ command }) =>
    quoteLines(`$ ${maskedWithin(command, Math.max(200, bytes / 6)).replace(/\s*\n\s*/g, " ⏎ ")}`),
  );
  const { hasFailed, output = "" } = commands.at(-1) ?? {};
  const why = hasFailed && maskedOutput(output, bytes);
  if (why) return [...lines, "That last command failed:", ...quoteLines(why)];
  return hasFailed ? [...lines, "That last command failed."] : lines;
}
