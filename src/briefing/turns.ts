// A thread's turns as text, and what gives way when they do not fit. The later word always outlasts the earlier.
import { HOST_TITLES, isHost, type Prompt } from "../base/conversation";
import type { LoggedTurn } from "../base/results";
import { bothEnds, byteLength, safeLine, shorten, withErrors } from "../base/text";
import { describeAge, HOUR } from "../base/time";
import { maskLikelySecrets } from "../secrets/likely";
import { maskedWithin } from "../work/look";
import { isBareReply } from "../work/notes";
import { loggedTurn, type SaidTurn } from "../work/words";
import { quoteLines } from "./note-blocks";

/** One text of a turn, with the size that it is held to. At 0 it is left out. */
interface Part {
  kind: "prompt" | "result" | "plan" | "reply";
  title: string;
  /** Masked only once it is known to be shown. */
  text: string;
  limit: number;
  shown: string;
  /** With its title and marks. */
  bytes: number;
  prompt?: Prompt;
}

interface Row {
  turn: SaidTurn;
  heading: string;
  parts: Part[];
  facts: string;
}

export interface TurnsOptions {
  now: number;
  /** Its files and its ending, a line each. */
  factsOf: (turn: SaidTurn) => string[];
  /** The command that prints a turn whole, without its number. */
  command: string;
  /** Places the thread's newest note among the turns. */
  noteOrder?: number;
}

export interface FittedTurns {
  text: string;
  turns: LoggedTurn[];
  isCut: boolean;
}

const SHRUNK = { prompt: 2000, result: 500, plan: 4000, reply: 300, lastReply: 4000, asking: 1000 };
const PROMPT_TITLES = {
  prompt: "User",
  queued: "User, in mid-turn",
  answer: "User, answering",
  remark: "User, on a tool call",
};
const MAX_ABOUT_BYTES = 600;
/** No turn is shorter, so no budget holds more of them than this allows. */
const MIN_TURN_BYTES = 16;
/** For the line that names what was cut. */
const NOTICE_BYTES = 260;

/** A budget of Infinity cuts nothing. */
export function fitTurns(all: readonly SaidTurn[], budget: number, options: TurnsOptions): FittedTurns {
  const turns = all.slice(-Math.ceil(budget / MIN_TURN_BYTES));
  const newestPlan = turns.findLast(({ plan }) => plan);
  const rows = turns.map((turn, index) => rowOf(turn, turns[index - 1], turn === newestPlan, budget, options));
  const firstKept = cutToFit(rows, budget, turns.length < all.length);
  // Masking is slow, and most of a long conversation is left out. It may make a text longer, so all is fitted again.
  for (const part of partsOf(firstKept).filter(({ limit }) => limit > 0)) {
    part.text = budget === Infinity ? maskLikelySecrets(part.text) : maskedWithin(part.text, Infinity);
    setLimit(part, part.limit);
  }
  const kept = cutToFit(firstKept, budget, firstKept.length < all.length);

  const cut = kept.filter(isShortened).map(({ turn }) => turn.number);
  const gone = all.slice(0, all.length - kept.length).map(({ number }) => number);
  const lacking = [
    ...(gone.length > 0 ? [`${numbered(gone)} left out`] : []),
    ...(cut.length > 0 ? [`${shorten(numbered(cut), 120)} shortened`] : []),
  ];
  const notice =
    lacking.length === 0 ? "" : `Cut to fit: ${lacking.join("; ")}. \`${options.command} N\` prints one whole.\n\n`;
  // The first that is shown says whose it is.
  if (kept[0]?.heading && gone.length > 0) kept[0].heading = headingOf(kept[0].turn, undefined, options);
  const text = kept.map(textOf).join("");
  return {
    text: byteLength(notice + text) <= budget ? notice + text : text,
    turns: kept.map(asLogged),
    isCut: lacking.length > 0,
  };
}

/** All their parts, or those of these kinds. */
function partsOf(rows: readonly Row[], ...kinds: Part["kind"][]): Part[] {
  return rows.flatMap(({ parts }) => parts.filter(({ kind }) => kinds.length === 0 || kinds.includes(kind)));
}

function isShortened({ parts }: Row): boolean {
  return parts.some(({ limit }) => limit !== Infinity);
}

/** Sets the limits of the parts, and returns the rows that stay. */
function cutToFit(rows: readonly Row[], budget: number, lacksTurns: boolean): readonly Row[] {
  const sizeOf = ({ heading, parts, facts }: Row): number =>
    parts.reduce((sum, { bytes }) => sum + bytes, byteLength(heading + facts) + 1);
  let size = rows.reduce((sum, row) => sum + sizeOf(row), 0);
  if (size <= budget && !lacksTurns && !rows.some(isShortened)) return rows;
  const room = budget - Math.min(NOTICE_BYTES, budget / 4);
  /** Holds each part to no less than `least`, in turn, until all fits. */
  const shrink = (parts: readonly Part[], least?: number): void => {
    for (const part of parts) {
      if (size <= room) return;
      const bytes = byteLength(part.shown);
      const limit = least === 0 ? 0 : Math.max(least ?? SHRUNK[part.kind], bytes - Math.ceil(size - room) - 8);
      if (limit < bytes) size -= part.bytes - setLimit(part, limit).bytes;
    }
  };
  const lastReply = partsOf(rows, "reply").slice(-1);
  const earlier = (some: readonly Row[], ...kinds: Part["kind"][]): Part[] =>
    partsOf(some, ...kinds).filter((part) => part !== lastReply[0]);
  // "2" means nothing without the question before it.
  const isAsking = (_: Row, index: number): boolean => {
    const answer = rows[index + 1]?.turn.prompts[0];
    return answer?.kind === "prompt" && isBareReply(answer.text);
  };
  const hasChanged = ({ turn }: Row): boolean => turn.steps.some(({ files }) => files.size > 0);
  const [asking, others] = [rows.filter(isAsking), rows.filter((row, index) => !isAsking(row, index))];

  shrink(partsOf(rows, "prompt", "result", "plan"));
  shrink(earlier([...others.filter(hasChanged), ...others], "reply"));
  shrink(earlier(asking, "reply"), SHRUNK.asking);
  shrink(lastReply, SHRUNK.lastReply);
  for (const row of others.slice(0, -1)) {
    shrink(earlier([row], "reply", "result"), 0);
    // The thread's own lines name all of its files.
    if (size > room) [size, row.facts] = [size - byteLength(row.facts), ""];
  }
  shrink(earlier(asking, "reply"));
  shrink(earlier(rows, "reply", "result"), 0);

  const newestPrompt = rows.findLastIndex(({ turn }) => turn.prompts.length > 0);
  let gone = 0;
  while (size > room && gone < (newestPrompt < 0 ? rows.length - 1 : newestPrompt)) size -= sizeOf(rows[gone++] as Row);
  // What is left of a small budget goes to the newest prompt.
  const kept = rows.slice(gone);
  const prompts = partsOf(kept, "prompt");
  shrink(partsOf(kept, "reply", "plan"), SHRUNK.reply);
  shrink(prompts, 100);
  shrink([...partsOf(kept, "plan", "reply"), ...prompts.slice(0, -1)], 0);
  if (size <= room) return kept;
  const bare = kept.slice(0, 1).map((row) => ({ ...row, heading: "", facts: "" }));
  size = sizeOf(bare[0] as Row);
  shrink(prompts, 24);
  return bare;
}

/** As in `turns 1-3, 7`. */
function numbered(numbers: readonly number[]): string {
  const runs: [number, number][] = [];
  for (const number of numbers) {
    const run = runs.at(-1);
    if (run?.[1] === number - 1) run[1] = number;
    else runs.push([number, number]);
  }
  return `turn${numbers.length === 1 ? "" : "s"} ${runs.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(", ")}`;
}

function headingOf(turn: SaidTurn, before: SaidTurn | undefined, { now, noteOrder = -Infinity }: TurnsOptions): string {
  const isNewWorker = !before || before.conversation !== turn.conversation || turn.at - before.endedAt > 6 * HOUR;
  const who = isNewWorker
    ? ` (${isHost(turn.agent) ? `${HOST_TITLES[turn.agent]}, ` : ""}${describeAge(turn.at, now)})`
    : "";
  const isAfterNote = turn.order > noteOrder && noteOrder > (before?.order ?? -Infinity);
  return `${isAfterNote ? "The note was written before this turn.\n" : ""}Turn ${turn.number}${who}\n`;
}

function rowOf(
  turn: SaidTurn,
  before: SaidTurn | undefined,
  hasNewestPlan: boolean,
  budget: number,
  options: TurnsOptions,
): Row {
  const part = (kind: Part["kind"], title: string, said: string | undefined, prompt?: Prompt): Part[] => {
    const text = said?.trim() ?? "";
    const limit = byteLength(text) > budget ? budget : Infinity;
    return text === "" ? [] : [setLimit({ kind, title, text, limit, shown: "", bytes: 0, prompt }, limit)];
  };
  const titleOf = ({ kind, about }: Prompt): string => {
    const bytes = budget === Infinity ? budget : Math.min(MAX_ABOUT_BYTES, budget / 8);
    return `${PROMPT_TITLES[kind]}${about === undefined ? "" : ` ${JSON.stringify(maskedWithin(about, bytes))}`}:`;
  };
  return {
    turn,
    heading: headingOf(turn, before, options),
    parts: [
      ...turn.prompts.flatMap((prompt) => part("prompt", safeLine(titleOf(prompt)), prompt.text, prompt)),
      ...turn.results.flatMap((result) => part("result", "Sub-agent:", result)),
      ...part("plan", "The plan that the user approved:", hasNewestPlan ? turn.plan : undefined),
      ...part("reply", "Agent:", turn.reply),
    ],
    facts: options
      .factsOf(turn)
      .map((line) => `${line}\n`)
      .join(""),
  };
}

function setLimit(part: Part, limit: number): Part {
  const shown = limit === 0 ? "" : part.kind === "prompt" ? withErrors(part.text, limit) : bothEnds(part.text, limit);
  return Object.assign(part, { limit, shown, bytes: byteLength(partText({ ...part, shown })) });
}

function partText({ title, shown }: Part): string {
  return shown === "" ? "" : `${[title, ...quoteLines(shown)].join("\n")}\n`;
}

function textOf({ heading, parts, facts }: Row): string {
  return `${heading}${parts.map(partText).join("")}${facts}\n`;
}

function asLogged({ turn, parts }: Row): LoggedTurn {
  const shown = (kind: Part["kind"]): Part[] => parts.filter((part) => part.kind === kind && part.shown !== "");
  return loggedTurn({
    ...turn,
    prompts: shown("prompt").map(({ prompt, shown: text }) => ({ kind: "prompt", ...prompt, text })),
    results: shown("result").map((part) => part.shown),
    plan: shown("plan")[0]?.shown,
    reply: shown("reply")[0]?.shown,
  });
}

/** A turn's last commands, and if the very last failed, why. Older failures are nearly all noise. */
export function commandLines({ commands }: SaidTurn, outputBytes: number): string[] {
  const last = commands.at(-1);
  const lines = commands.flatMap(({ command }) =>
    quoteLines(`$ ${maskedWithin(command, Math.max(200, outputBytes / 6)).replace(/\s*\n\s*/g, " ⏎ ")}`),
  );
  if (!last?.hasFailed) return lines;
  const output = withErrors(maskedWithin(last.output ?? "", Infinity), Math.min(outputBytes, 16_000));
  return [
    ...lines,
    `That last command failed${output === "" ? "." : ":"}`,
    ...(output === "" ? [] : quoteLines(output)),
  ];
}
