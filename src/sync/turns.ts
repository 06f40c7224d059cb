// Turns as they travel: `turns.json` in a thread's folder of the code ref. Here they become journals of their own,
// which name no worktree and no transcript.
import * as v from "valibot";
import { isHost, type Conversation, type Host, type Prompt } from "../base/conversation";
import { byteLength, objectAt, parseJsonObject, type JsonObject } from "../base/text";
import { isInsidePath } from "../base/tree-state";
import { sha256 } from "../base/world";
import { isBranchName } from "../git/checkout";
import type { Keeps } from "../policy/policy";
import { maskedOutput, maskedWithin } from "../secrets/likely";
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
import type { Work } from "../work/read";
import type { Thread, Turn } from "../work/thread";
import { journalKey, lastEvent, turnsOf } from "../work/turns";
import type { ThreadWords } from "../work/words";
import type { Exchange } from "./exchange";
import { identityOf, type Identity } from "./refs";

export const TURNS = "turns.json";
export const MAX_NOTES = 500;
const MAX_TURNS = 500;
const MAX_TURNS_BYTES = 4 * 1024 * 1024;
const MAX_ITEMS = 100;
const PROMPT_KINDS = ["prompt", "queued", "answer", "remark"] satisfies Prompt["kind"][];
const AWAY = "away-";

const Id = v.pipe(v.string(), v.regex(/^[0-9a-f]{8,16}$/));
const Time = v.pipe(v.number(), v.minValue(0), v.maxValue(1e14));
const SentTurn = v.object({
  id: Id,
  /** A hash, which leads to no transcript. */
  conversation: Id,
  host: v.custom<Host>(isHost),
  branch: v.pipe(v.string(), v.check(isBranchName)),
  at: Time,
  ended_at: Time,
  order: Time,
  end_order: Time,
  ending: v.optional(v.picklist(["done", "interrupted", "limit", "failed"])),
  files: v.array(v.tuple([v.pipe(v.string(), v.check(isInsidePath)), v.pipe(v.string(), v.regex(/^\w{0,12}$/))])),
  /** Only by `--chat`. */
  words: v.optional(v.pipe(v.unknown(), v.transform(wordsIn))),
});
const SentTurns = v.object({
  thread: v.pipe(v.string(), v.regex(/^\w[\w.-]{0,239}$/)),
  /** The ids of its newest notes. */
  notes: v.pipe(v.array(v.string()), v.maxLength(MAX_NOTES)),
  turns: v.pipe(v.array(SentTurn), v.maxLength(MAX_TURNS)),
});

type SentTurn = v.InferOutput<typeof SentTurn>;
export type SentTurns = v.InferOutput<typeof SentTurns>;
type Words = Omit<KeptWords, "turn">;

/** Undefined when it is not as we write it. Only the keys that are named here get through. */
export function parseTurns(bytes: Buffer): SentTurns | undefined {
  const json = bytes.length <= MAX_TURNS_BYTES && parseJsonObject(bytes.toString());
  const { success, output } = v.safeParse(SentTurns, json, { abortEarly: true });
  return success && new Set(output.turns.map(({ id }) => id)).size === output.turns.length ? output : undefined;
}

/** Masked and bounded, at both ends. Undefined when nothing was said. */
function wordsIn(value: unknown): Words | undefined {
  const { prompts, reply, results, plan, commands, todos, summary } = objectAt(value);
  const text = (said: unknown): string | undefined => (typeof said === "string" && maskedWithin(said)) || undefined;
  const list = <T>(items: unknown, read: (fields: JsonObject, item: unknown) => T): T[] | undefined =>
    Array.isArray(items) && items.length > 0
      ? items.slice(-MAX_ITEMS).map((item) => read(objectAt(item), item))
      : undefined;
  const words: Words = {
    prompts: list(prompts, (prompt) => ({
      kind: PROMPT_KINDS.find((kind) => kind === prompt.kind) ?? "prompt",
      text: text(prompt.text) ?? "",
      about: text(prompt.about),
    })),
    results: list(results, (_, result) => text(result) ?? ""),
    plan: text(plan),
    reply: text(reply),
    commands: list(commands, ({ command, hasFailed, output }) => ({
      command: text(command) ?? "",
      hasFailed: hasFailed === true,
      output: typeof output === "string" ? maskedOutput(output) : undefined,
    })),
    todos: list(todos, (todo) => ({ text: text(todo.text) ?? "", isDone: todo.isDone === true })),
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
  const sent = new Map<Turn | undefined, SentTurn>();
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
    const like = sent.get(steps.at(-1) ?? thread.turns.find((each) => each.conversation === turn.conversation));
    if (!like) continue;
    if (steps.length > 0) Object.assign(like, { words, ending });
    else {
      const id = sha256(`${like.conversation} ${at}`).slice(0, 16);
      unhooked.push({ ...like, id, at, ended_at: turn.endedAt, order, end_order: order, ending, files: [], words });
    }
  }
  // What does not fit the limits is cut from the oldest end.
  let room = MAX_TURNS_BYTES - 256 * (MAX_NOTES + 2);
  return [...sent.values(), ...unhooked]
    .sort((left, right) => right.order - left.order)
    .slice(0, MAX_TURNS)
    .filter((turn) => (room -= byteLength(JSON.stringify(turn)) + 1) >= 0)
    .reverse();
}

/** The turns of the folder `step` that have not expired, and that this machine does not know better. */
export function turnsToReceive(
  work: Work,
  { turns }: SentTurns,
  step: string,
  teammate: Identity | undefined,
): SentTurn[] {
  const held = new Map(work.threads.flatMap((thread) => thread.turns.map((turn) => [turn.id, turn])));
  const local = work.journals.filter(({ conversation }) => !conversation?.id.startsWith(AWAY)).map(conversationOf);
  return turns.filter((turn) => {
    // An open thread keeps its last turn and that of its snapshot, however old.
    if (work.world.now() - turn.at >= TURN_LIFETIME && turn.id !== step && turn !== turns.at(-1)) return false;
    // This machine may have held the conversation itself, or have taken the turn over.
    const ours = held.get(turn.id);
    if (!ours) return !local.includes(turn.conversation);
    return ours.journal.name === journalName(awayConversation(turn, teammate), "") && !ours.teammate === !teammate;
  });
}

function awayConversation({ host, conversation }: SentTurn, teammate: Identity | undefined): Conversation {
  return { host, id: AWAY + conversation + (teammate ? `-${teammate.who}` : "") };
}

/** Adds the turns to their journals, each with any snapshot that has come with it. Returns whether any was new. */
export function storeTurns(
  { store, world, teammate, dryRun }: Exchange,
  thread: string,
  turns: readonly SentTurn[],
  snapshots: ReadonlyMap<string, string | undefined>,
): boolean {
  let isAnyNew = false;
  for (const first of new Map(turns.map((turn) => [turn.conversation, turn])).values()) {
    const journal = readJournal(store, awayConversation(first, teammate), "");
    const words = readWords(store, journal);
    const held = new Map(turnsOf(journal).map((turn) => [turn.id, turn]));
    const events = new Map(Array.from(held, ([id, { prompt, end }]) => [id, end ? [prompt, end] : [prompt]]));
    const timeless = (key: string, value: unknown): unknown => (key === "at" || key === "clock" ? undefined : value);
    const state = (): string => JSON.stringify([[...events], [...words]], timeless);
    const before = state();
    for (const turn of turns.filter(({ conversation }) => conversation === first.conversation)) {
      const { id, order, end_order, ending, files } = turn;
      // A date in the future would keep the turn from expiring.
      const at = Math.min(turn.at, held.get(id)?.prompt.at ?? world.now());
      const end = Math.min(turn.ended_at, world.now());
      const position = { worktree: undefined, root: "another machine", branch: turn.branch };
      const snapshot = snapshots.get(id) ?? held.get(id)?.snapshot;
      events.set(id, [
        { kind: "prompt", id, order, position, thread, at, clock: at },
        { kind: "stop", turn: id, order: end_order, position, snapshot, ending, files, at: end, clock: end },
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
