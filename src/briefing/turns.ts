// A thread's turns as text, and what gives way when they do not fit. The later word always outlasts the earlier.
import { HOST_TITLES, isHost } from "../base/conversation";
import type { LoggedTurn } from "../base/results";
import { bothEnds, byteLength, safeLine, shorten } from "../base/text";
import { describeAge, HOUR } from "../base/time";
import type { Prompt } from "../base/transcript";
import { maskLikelySecrets } from "../secrets/likely";
import { maskedWithin } from "../work/look";
import { isBareReply } from "../work/notes";
import { loggedTurn, type SaidTurn } from "../work/words";
import { quoteLines } from "./note-blocks";

/** One text of a turn, with the size that it is held to. At 0 it is left out. */
interface Part {
  kind: "prompt" | "result" | "plan" | "reply";
  title: string;
  /** Masked. */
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
const MAX_ABOUT_BYTES = 600;
/** No turn is shorter, so no budget holds more of them than this allows. */
const MIN_TURN_BYTES = 16;
/** For the line that names what was cut. */
const NOTICE_BYTES = 260;
const ERROR_LINE =
  /\b(?:errors?|exception|fail(?:ed|ures?|s|ing)?|fatal|panic(?:ked)?|traceback|denied|expected|assert\w*)\b|\w(?:Error|Exception)\b|\bERR|[✗✖×]/i;

/** `text` in at most `bytes`: both of its ends, and between them the lines that report an error. */
export function withErrors(text: string, bytes: number): string {
  if (byteLength(text) <= bytes) return text;
  const ends = bothEnds(text, Math.floor(bytes * 0.6));
  const lines = new Set(
    text
      .split("\n")
      .flatMap((line) =>
        ERROR_LINE.test(line.slice(0, 1000)) && !ends.includes(line) ? shorten(line.trim(), 200) : [],
      ),
  );
  let room = bytes * 0.4 - 10;
  const errors = [...lines].filter((line) => (room -= byteLength(line) + 1) >= 0).join("\n");
  const rest = bothEnds(text, bytes - byteLength(errors) - 10);
  return errors === "" ? bothEnds(text, bytes) : rest.replace(" […] ", () => ` […]\n${errors}\n[…] `);
}

export function fitTurns(all: readonly SaidTurn[], budget: number, options: TurnsOptions): FittedTurns {
  const turns = all.slice(-Math.ceil(budget / MIN_TURN_BYTES));
  const newestPlan = turns.findLast(({ plan }) => plan);
  const rows = turns.map((turn, index) => rowOf(turn, turns[index - 1], turn === newestPlan, budget, options));
  const sizeOf = ({ heading, parts, facts }: Row): number =>
    parts.reduce((sum, { bytes }) => sum + bytes, byteLength(heading + facts) + 1);
  let size = rows.reduce((sum, row) => sum + sizeOf(row), 0);
  const isWhole =
    turns.length === all.length &&
    size <= budget &&
    rows.every(({ parts }) => parts.every(({ limit }) => limit === Infinity));
  const room = isWhole ? budget : budget - Math.min(NOTICE_BYTES, budget / 4);
  /** Holds each part to no less than `least`, in turn, until all fits. */
  const shrink = (parts: readonly Part[], least: (part: Part) => number): void => {
    for (const part of parts) {
      if (size <= room) return;
      const limit = least(part) === 0 ? 0 : Math.max(least(part), byteLength(part.shown) - Math.ceil(size - room) - 8);
      if (limit < byteLength(part.shown)) size -= part.bytes - setLimit(part, limit).bytes;
    }
  };
  const ofKind = (some: readonly Row[], ...kinds: Part["kind"][]): Part[] =>
    some.flatMap(({ parts }) => parts.filter(({ kind }) => kinds.includes(kind)));
  const lastReply = ofKind(rows, "reply").at(-1);
  // "2" means nothing without the question before it.
  const asking = new Set(
    rows.filter((_, index) =>
      rows[index + 1]?.turn.prompts.slice(0, 1).some(({ kind, text }) => kind === "prompt" && isBareReply(text)),
    ),
  );
  const hasChanged = ({ turn }: Row): boolean => turn.steps.some(({ files }) => files.size > 0);
  const others = rows.filter((row) => !asking.has(row));
  const earlier = (parts: Part[]): Part[] => parts.filter((part) => part !== lastReply);

  shrink(ofKind(rows, "prompt", "result", "plan"), ({ kind }) => SHRUNK[kind]);
  shrink(
    earlier(ofKind([...others.filter(hasChanged), ...others.filter((row) => !hasChanged(row))], "reply")),
    () => SHRUNK.reply,
  );
  shrink(earlier(ofKind([...asking], "reply")), () => SHRUNK.asking);
  shrink(lastReply ? [lastReply] : [], () => SHRUNK.lastReply);
  for (const row of others.filter((each) => each !== rows.at(-1))) {
    shrink(earlier(ofKind([row], "reply", "result")), () => 0);
    // The thread's own lines name all of its files.
    if (size > room) [size, row.facts] = [size - byteLength(row.facts), ""];
  }
  shrink(earlier(ofKind([...asking], "reply")), () => SHRUNK.reply);
  shrink(earlier(ofKind(rows, "reply", "result")), () => 0);

  const newestPrompt = rows.findLastIndex(({ turn }) => turn.prompts.length > 0);
  let gone = 0;
  while (size > room && gone < (newestPrompt < 0 ? rows.length - 1 : newestPrompt)) size -= sizeOf(rows[gone++] as Row);
  // What is left of a small budget goes to the newest prompt.
  const kept = rows.slice(gone);
  shrink(ofKind(kept, "reply", "plan"), () => SHRUNK.reply);
  shrink(ofKind(kept, "prompt"), () => 100);
  shrink([...ofKind(kept, "plan", "reply"), ...ofKind(kept, "prompt").slice(0, -1)], () => 0);
  shrink(ofKind(kept, "prompt"), () => 24);

  const cut = kept.filter(({ parts }) => parts.some(({ limit }) => limit !== Infinity)).map(({ turn }) => turn.number);
  const first = kept[0]?.turn.number ?? 1;
  const lacking = [
    ...(gone + all.length - turns.length > 0
      ? [`${numbered(Array.from({ length: first - 1 }, (_, index) => index + 1))} left out`]
      : []),
    ...(cut.length > 0 ? [`${shorten(numbered(cut), 120)} shortened`] : []),
  ];
  const notice =
    lacking.length === 0 ? "" : `Cut to fit: ${lacking.join("; ")}. \`${options.command} N\` prints one whole.\n\n`;
  const text = kept
    .map((row, index) =>
      textOf(index === 0 && first > 1 ? { ...row, heading: headingOf(row.turn, undefined, options) } : row),
    )
    .join("");
  return {
    text: byteLength(notice + text) <= budget ? notice + text : text,
    turns: kept.map(asLogged),
    isCut: lacking.length > 0,
  };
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
    const text =
      said === undefined ? "" : budget === Infinity ? maskLikelySecrets(said.trim()) : maskedWithin(said, Infinity);
    return text === ""
      ? []
      : [
          setLimit(
            { kind, title, text, limit: Infinity, shown: "", bytes: 0, prompt },
            byteLength(text) > budget ? budget : Infinity,
          ),
        ];
  };
  const titleOf = ({ kind, about }: Prompt): string => {
    const subject =
      about === undefined ? "" : JSON.stringify(maskedWithin(about, budget === Infinity ? budget : MAX_ABOUT_BYTES));
    if (kind === "answer") return `User, answering ${subject || "a question"}:`;
    return kind === "remark"
      ? `User, on a tool call ${subject}`.trimEnd() + ":"
      : kind === "queued"
        ? "User, in mid-turn:"
        : "User:";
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
  Object.assign(part, { limit, shown });
  return Object.assign(part, { bytes: byteLength(partText(part)) });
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
  const output = withErrors(maskedWithin(last.output ?? "", Infinity), outputBytes);
  return [
    ...lines,
    `That last command failed${output === "" ? "." : ":"}`,
    ...(output === "" ? [] : quoteLines(output)),
  ];
}
