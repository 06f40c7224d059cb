// What a conversation did and is owed, from its journal.
import { conversationKey, type TurnEnding } from "../base/conversation";
import type { CodeState } from "../base/tree-state";
import type { Todo } from "../base/transcript";
import type { Journal, JournalEvent, Moment, Turn } from "./journal";

type EventOf<Kind> = JournalEvent & { kind: Kind };
export type Look = CodeState & Moment;
export type Said = Moment & { text: string };

export interface Activity {
  journal: Journal;
  key: string;
  began: Moment;
  seen: Moment;
  settings?: EventOf<"settings">;
  looks: Look[];
  /** `maybe`: no hook says when a turn begins, or only sub-agents are left. */
  atWork: "yes" | "maybe" | "no";
  /** It has sent a prompt, so no turn of it begins unseen. */
  hasPrompted: boolean;
  promptedAt?: number;
  /** How the last turn ended; undefined while one may be running. */
  ending?: TurnEnding;
  turns: Turn[];
  earlierTurns: EventOf<"earlier">[];
  /** Its tool calls, each with the look at the code that came before it. */
  tools: (Moment & { paths: string[]; since: Moment })[];
  prompts: Said[];
  message?: Said;
  plan?: Said;
  summary?: Said;
  todos: Map<string, Todo>;
  todosAt?: Moment;
  /** It edited a file or ran a command, and no hook has seen it store a note since. */
  mayHaveWork: boolean;
  /** The records that its tool calls stored. */
  noted: string[];
  briefings: EventOf<"briefed">[];
  continued: EventOf<"continued">[];
  isBriefingOwed: boolean;
  isCompacted: boolean;
  remindedAt?: number;
  /** The reminder that no stop has followed yet, and how many turns in a row ended with one. */
  reminded?: { at: number; times: number };
  answeredAt?: number;
  /** What it has been asked about since that usage was last low. */
  asked: Set<string>;
}

/** A host may send a turn's prompt before the start of its conversation. */
const PROMPT_LEAD = 30_000;
/** A stop this soon after a reminder is its answer or a second hook file, whatever the host says. */
export const ANSWER_WINDOW = 30_000;

/** A conversation with no event yet begins `now`. */
export function foldJournal(journal: Journal, now: Moment = { at: 0, clock: 0 }): Activity {
  const { at, clock } = journal.events[0] ?? now;
  const activity: Activity = {
    journal,
    key: conversationKey(journal),
    began: { at, clock },
    seen: { at, clock },
    atWork: "no",
    looks: [],
    turns: [],
    earlierTurns: [],
    tools: [],
    prompts: [],
    noted: [],
    briefings: [],
    continued: [],
    hasPrompted: false,
    mayHaveWork: false,
    isBriefingOwed: false,
    isCompacted: false,
    todos: new Map(),
    asked: new Set(),
  };
  const subagents = new Set<string>();
  for (const event of journal.events) {
    activity.seen = { at: event.at, clock: event.clock };
    followTurn(activity, event, subagents);
    collect(activity, event);
  }
  return activity;
}

function followTurn(activity: Activity, event: JournalEvent, subagents: Set<string>): void {
  const idle = activity.hasPrompted ? "no" : "maybe";
  switch (event.kind) {
    case "start": {
      const followsPrompt = activity.promptedAt !== undefined && event.at - activity.promptedAt < PROMPT_LEAD;
      if (event.source === "compact" || followsPrompt || (activity.hasPrompted && event.source !== "resume")) return;
      subagents.clear();
      activity.atWork = !event.isAtWork || activity.hasPrompted ? "no" : activity.ending ? "maybe" : "yes";
      return;
    }
    case "prompt":
      Object.assign(activity, { atWork: "yes", ending: undefined, hasPrompted: true, promptedAt: event.at });
      return;
    case "reminded":
      Object.assign(activity, { atWork: "yes", reminded: event, remindedAt: event.at });
      return;
    case "subagent":
      if (event.isRunning) subagents.add(event.id);
      else if (subagents.delete(event.id) && subagents.size === 0 && activity.ending) activity.atWork = idle;
      return;
    case "stop": {
      const { reminded } = activity;
      if (event.why === "done" && !event.isAnswer && reminded && event.at - reminded.at < ANSWER_WINDOW) return;
      if (event.isAnswer) activity.answeredAt = event.at;
      delete activity.reminded;
      if (event.why !== "done") subagents.clear();
      activity.ending = event.why ?? activity.ending ?? "interrupted";
      activity.atWork = event.why === undefined ? "no" : event.hasBackgroundWork || subagents.size > 0 ? "maybe" : idle;
    }
  }
}

function collect(activity: Activity, event: JournalEvent): void {
  switch (event.kind) {
    case "settings":
      activity.settings = event;
      return;
    case "code": {
      const tree = event.tree ?? activity.looks.at(-1)?.tree;
      if (tree)
        activity.looks.push({
          at: event.at,
          clock: event.clock,
          branch: event.branch,
          reflogSize: event.reflogSize,
          tree,
        });
      return;
    }
    case "turn":
      return void activity.turns.push(event);
    case "earlier":
      return void activity.earlierTurns.push(event);
    case "prompt":
      // Two hook files may both have stored it.
      if (event.text && event.text !== activity.prompts.at(-1)?.text)
        activity.prompts.push({ ...event, text: event.text });
      return;
    case "tool":
      activity.mayHaveWork = true;
      return void activity.tools.push({ ...event, since: activity.looks.at(-1) ?? activity.began });
    case "message":
    case "plan":
    case "summary":
      activity[event.kind] = event;
      return;
    case "todos":
      activity.todosAt = event;
      if (event.isWhole) activity.todos.clear();
      for (const { id, text, isDone } of event.todos) {
        const known = activity.todos.get(id);
        activity.todos.set(id, { text: text ?? known?.text ?? "", isDone: isDone ?? known?.isDone ?? false });
      }
      return;
    case "noted":
      activity.mayHaveWork = false;
      return void activity.noted.push(event.id);
    case "start":
    case "compact":
      if (event.kind === "start" && event.source !== "compact") return;
      activity.isCompacted = true;
      return void activity.asked.delete("context");
    case "owed":
      activity.isBriefingOwed = true;
      return;
    case "briefed":
      activity.isBriefingOwed = false;
      return void activity.briefings.push(event);
    case "continued":
      return void activity.continued.push(event);
    case "asked":
      return void activity.asked.add(event.id);
    case "relieved":
      activity.asked.delete(event.id);
  }
}

/** The branches on which it changed files, and those that it was seen on from that look on. */
export function branchesOf({ looks, turns }: Activity, firstLook = 0): string[] {
  return [...looks.slice(firstLook), ...turns.flatMap(({ changes }) => changes)].map(({ branch }) => branch);
}

/** The files that its tool calls named since the last look at the code. */
export function namedSinceLook({ tools, looks }: Activity): Set<string> {
  return new Set(tools.flatMap(({ paths, since }) => (looks.length === 0 || since === looks.at(-1) ? paths : [])));
}
