// Turns as they travel: `turns.json` in a thread's folder of the code ref. Here they become journals of their own,
// which name no worktree and no transcript.
import { isHost, type Host, type Prompt, type TurnEnding } from "../base/conversation";
import { byteLength, objectAt, parseJsonObject } from "../base/text";
import { DETACHED, isInsidePath } from "../base/tree-state";
import { sha256 } from "../base/world";
import { isBranchName } from "../git/checkout";
import {
  journalName,
  readJournal,
  readWords,
  replaceJournal,
  replaceWords,
  TURN_LIFETIME,
  type Journal,
  type JournalEvent,
  type KeptWords,
} from "../store/journal";
import type { Keeps } from "../store/policy-file";
import { maskedWithin } from "../work/look";
import type { Work } from "../work/read";
import type { Thread, Turn } from "../work/thread";
import { journalKey, lastEvent, turnsOf } from "../work/turns";
import type { ThreadWords } from "../work/words";
import { identityOf, type Identity } from "./refs";

export type Words = Omit<KeptWords, "turn">;

export interface SentTurn {
  id: string;
  /** A hash, which leads to no transcript. */
  conversation: string;
  host: Host;
  branch: string;
  at: number;
  ended_at: number;
  order: number;
  end_order: number;
  ending?: TurnEnding;
  files: [path: string, version: string][];
  /** Only by `--chat`. */
  words?: Words;
}

export interface SentTurns {
  thread: string;
  /** The ids of its newest notes. */
  notes: string[];
  turns: SentTurn[];
}

export const MAX_TURNS_BYTES: number = 4 * 1024 * 1024;
export const MAX_NOTES = 500;
const MAX_TURNS = 500;
const MAX_ITEMS = 100;
const ENDINGS: readonly unknown[] = ["done", "interrupted", "limit", "failed"] satisfies TurnEnding[];
const PROMPT_KINDS = ["prompt", "queued", "answer", "remark"] satisfies Prompt["kind"][];
const AWAY = "away-";

/** Undefined when it is not as we write it. Only the keys that are named here get through. */
export function parseTurns(bytes: Buffer): SentTurns | undefined {
  const { thread, notes, turns } = parseJsonObject(bytes.toString()) ?? {};
  if (typeof thread !== "string" || !/^\w[\w.-]{0,239}$/.test(thread)) return undefined;
  if (!Array.isArray(turns) || !Array.isArray(notes) || turns.length > MAX_TURNS || notes.length > MAX_NOTES)
    return undefined;
  const sound = turns.flatMap((turn) => parseTurn(turn) ?? []);
  return new Set(sound.map(({ id }) => id)).size === turns.length
    ? { thread, notes: notes.map(String), turns: sound }
    : undefined;
}

function parseTurn(value: unknown): SentTurn | undefined {
  const { id, conversation, host, branch, at, ended_at, order, end_order, ending, files, words } = objectAt(value);
  const isFile = (file: unknown): boolean =>
    Array.isArray(file) && typeof file[0] === "string" && isInsidePath(file[0]) && /^\w{0,12}$/.test(String(file[1]));
  const isSound =
    [id, conversation].every((each) => typeof each === "string" && /^[0-9a-f]{8,16}$/.test(each)) &&
    [at, ended_at, order, end_order].every((each) => typeof each === "number" && each >= 0 && each < 1e14) &&
    isHost(host) &&
    typeof branch === "string" &&
    (branch === DETACHED || isBranchName(branch)) &&
    (ending === undefined || ENDINGS.includes(ending)) &&
    Array.isArray(files) &&
    files.every(isFile);
  if (!isSound) return undefined;
  const pairs = (files as string[][]).map(([path, version]) => [path, String(version)]);
  const turn = { id, conversation, host, branch, at, ended_at, order, end_order, ending, files: pairs };
  return { ...turn, words: wordsIn(words) } as SentTurn;
}

/** Masked and bounded, at both ends. Undefined when nothing was said. */
function wordsIn(value: unknown): Words | undefined {
  const { prompts, reply, results, plan, commands, todos, summary } = objectAt(value);
  const text = (said: unknown): string | undefined => (typeof said === "string" && maskedWithin(said)) || undefined;
  const list = <T>(items: unknown, read: (item: unknown) => T): T[] | undefined =>
    Array.isArray(items) && items.length > 0 ? items.slice(-MAX_ITEMS).map(read) : undefined;
  const words: Words = {
    prompts: list(prompts, (prompt) => ({
      kind: PROMPT_KINDS.find((kind) => kind === objectAt(prompt).kind) ?? "prompt",
      text: text(objectAt(prompt).text) ?? "",
      about: text(objectAt(prompt).about),
    })),
    results: list(results, (result) => text(result) ?? ""),
    plan: text(plan),
    reply: text(reply),
    commands: list(commands, (command) => ({
      command: text(objectAt(command).command) ?? "",
      hasFailed: objectAt(command).hasFailed === true,
      output: text(objectAt(command).output),
    })),
    todos: list(todos, (todo) => ({ text: text(objectAt(todo).text) ?? "", isDone: objectAt(todo).isDone === true })),
    summary: text(summary),
  };
  return Object.values(words).some(Boolean) ? words : undefined;
}

/** The turn without the words that have expired, or that the user has opted out of. */
export function allowedOf(turn: SentTurn, keeps: Pick<Keeps, "prompts" | "replies">, now: number): SentTurn {
  if (!keeps.replies || now - turn.at >= TURN_LIFETIME) return { ...turn, words: undefined };
  return keeps.prompts ? turn : { ...turn, words: wordsIn({ reply: turn.words?.reply }) };
}

/** Each text of a turn, under what `continue` calls it. */
export function textsOf({ words = {} }: SentTurn): string[] {
  const texts: [string, string | undefined][] = [
    ...(words.prompts ?? []).flatMap(({ text, about }): typeof texts => [
      ["Asked", about],
      ["User", text],
    ]),
    ["Sub-agent", words.results?.join("\n")],
    ["Plan", words.plan],
    ["Agent", words.reply],
    ["Commands", words.commands?.map(({ command, output = "" }) => `$ ${command}\n${output}`.trim()).join("\n")],
    ["To do", words.todos?.map(({ text }) => text).join("\n")],
    ["Summary", words.summary],
  ];
  return texts.flatMap(([title, text]) => (text ? `${title}: ${text}` : []));
}

function conversationOf(journal: Journal): string {
  const { id = "" } = journal.conversation ?? {};
  return id.startsWith(AWAY) ? (id.split("-")[1] ?? "") : sha256(journalKey(journal) ?? "").slice(0, 16);
}

/** The teammate whose conversation this turn is of, also once the user has taken it over. */
export function senderOf({ journal }: Turn): string | undefined {
  const { teammate } = lastEvent(journal, "conversation") ?? {};
  return teammate === undefined ? undefined : identityOf(teammate).who;
}

/** A thread's turns, but for a teammate's. With no `said` they keep the words that they have `there`, and get none. */
export function turnsToSend(thread: Thread, said: ThreadWords | undefined, there: readonly SentTurn[]): SentTurn[] {
  const sent = new Map<Turn, SentTurn>();
  for (const turn of thread.turns.filter((each) => senderOf(each) === undefined)) {
    const { id, journal, branch, prompt, at, order, ending, files } = turn;
    if (!journal.conversation) continue;
    sent.set(turn, {
      id,
      conversation: conversationOf(journal),
      host: journal.conversation.host,
      branch,
      at: prompt.at,
      ended_at: at,
      order: prompt.order,
      end_order: order,
      ending,
      files: [...files],
      words: said ? undefined : there.find((other) => other.id === id)?.words,
    });
  }
  const unhooked = said ? [] : there.filter(({ id, words }) => words && !thread.turns.some((turn) => turn.id === id));
  const [newestPlan, last] = [said?.turns.findLast(({ plan }) => plan), said?.turns.at(-1)];
  for (const turn of said?.turns ?? []) {
    const { steps, at, order, ending, commands } = turn;
    // As `continue` gives them: one plan, and only the last turn's commands with the very last one's output.
    const words = wordsIn({
      prompts: turn.prompts,
      results: turn.results,
      plan: turn === newestPlan && turn.plan,
      reply: turn.reply,
      commands: turn === last && commands.map((each) => (each === commands.at(-1) ? each : { command: each.command })),
      todos: turn === last && said?.todos,
      summary: turn === last && said?.summary,
    });
    const like = sent.get(
      steps.at(-1) ?? (thread.turns.find((each) => each.conversation === turn.conversation) as Turn),
    );
    if (!like) continue;
    if (steps.length > 0) Object.assign(like, { words, ending });
    else {
      const id = sha256(`${like.conversation} ${at}`).slice(0, 16);
      unhooked.push({ ...like, id, at, ended_at: turn.endedAt, order, end_order: order, ending, files: [], words });
    }
  }
  // The later word outlasts the earlier.
  let room = MAX_TURNS_BYTES - 256 * (MAX_NOTES + 2);
  return [...sent.values(), ...unhooked]
    .sort((left, right) => right.order - left.order)
    .slice(0, MAX_TURNS)
    .filter((turn) => (room -= byteLength(JSON.stringify(turn)) + 1) >= 0)
    .reverse();
}

/** Those that this machine does not know better: it held the conversation itself, or has taken the turn over. */
export function foreignTurns(work: Work, turns: readonly SentTurn[], teammate: Identity | undefined): SentTurn[] {
  const held = new Map(work.threads.flatMap((thread) => thread.turns.map((turn) => [turn.id, turn])));
  const local = new Set(
    work.journals.filter(({ conversation }) => !conversation?.id.startsWith(AWAY)).map(conversationOf),
  );
  return turns.filter((turn) => {
    const ours = held.get(turn.id);
    if (!ours) return !local.has(turn.conversation);
    return ours.journal.name === journalName(awayConversation(turn, teammate), "") && !ours.teammate === !teammate;
  });
}

function awayConversation(
  { host, conversation }: SentTurn,
  teammate: Identity | undefined,
): { host: Host; id: string } {
  return { host, id: AWAY + conversation + (teammate ? `-${teammate.who}` : "") };
}

export interface Arriving extends Omit<SentTurns, "notes"> {
  teammate: Identity | undefined;
  /** By turn, the snapshot that has come with it. */
  snapshots: ReadonlyMap<string, string | undefined>;
  dryRun: boolean;
}

/** Adds the turns to their journals. Returns whether any of it was new. */
export function storeTurns({ store, world }: Work, { thread, turns, teammate, snapshots, dryRun }: Arriving): boolean {
  let isAnyNew = false;
  for (const conversation of new Map(
    turns.map((turn) => [turn.conversation, awayConversation(turn, teammate)]),
  ).values()) {
    const journal = readJournal(store, conversation, "");
    const words = readWords(store, journal);
    const held = new Map(turnsOf(journal).map((turn) => [turn.id, turn]));
    const events = new Map(Array.from(held, ([id, { prompt, end }]) => [id, end ? [prompt, end] : [prompt]]));
    const state = (): string =>
      JSON.stringify([[...events], [...words]], (key, value: unknown) =>
        key === "at" || key === "clock" ? undefined : value,
      );
    const before = state();
    for (const turn of turns.filter((each) => awayConversation(each, teammate).id === conversation.id)) {
      const { id, order, ending, files } = turn;
      // A date in the future would keep the turn from expiring.
      const [at, endedAt] = [
        Math.min(turn.at, held.get(id)?.prompt.at ?? world.now()),
        Math.min(turn.ended_at, world.now()),
      ];
      const position = { worktree: undefined, root: "another machine", branch: turn.branch };
      const snapshot = snapshots.get(id) ?? held.get(id)?.snapshot;
      events.set(id, [
        { kind: "prompt", id, order, position, thread, at, clock: at },
        {
          kind: "stop",
          turn: id,
          order: turn.end_order,
          position,
          snapshot,
          ending,
          files,
          at: endedAt,
          clock: endedAt,
        },
      ]);
      if (turn.words) words.set(id, { turn: id, ...turn.words });
    }
    const isNew = state() !== before;
    isAnyNew ||= isNew;
    if (dryRun || (!isNew && lastEvent(journal, "conversation")?.teammate === teammate?.name)) continue;
    const ordered = [...events.values()].sort(([left], [right]) => (left?.order ?? 0) - (right?.order ?? 0)).flat();
    const { at = 0 } = ordered.at(-1) ?? {};
    const about: JournalEvent = { kind: "conversation", teammate: teammate?.name, at, clock: at };
    replaceJournal(store, { ...journal, events: [about, ...ordered] });
    replaceWords(store, journal, [...words.values()]);
  }
  return isAnyNew;
}
