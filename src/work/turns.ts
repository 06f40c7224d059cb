// A conversation's turns, from its journal.
import { conversationKey, type Host } from "../base/conversation";
import { checksum } from "../base/text";
import { HOUR } from "../base/time";
import { UNHASHED } from "../base/tree-state";
import type { TranscriptTail } from "../hosts/event";
import { ADAPTERS } from "../hosts/list";
import { newStepId, readJournals, type Entry, type Journal, type JournalEvent, type Position } from "../store/journal";
import type { Store } from "../store/workspace";
import { modifiedAt } from "../system/files";
import { isRunning, type Turn } from "./thread";

type Moment = Pick<JournalEvent, "at" | "clock">;
type EventOf<Kind extends JournalEvent["kind"]> = JournalEvent & { kind: Kind };

/** With both the plugin and `setup` each hook runs twice. Two runs within this time are one event. */
export const REPEAT_WINDOW = 5000;

export function lastEvent<Kind extends Entry["kind"]>(
  { events }: Journal,
  ...kinds: Kind[]
): EventOf<Kind> | undefined {
  return events.findLast((event): event is EventOf<Kind> => (kinds as string[]).includes(event.kind));
}

/** Oldest first. `readWork` later gives each its present branch and worktree, and its thread. */
export function turnsOf(journal: Journal): Turn[] {
  const turns: Turn[] = [];
  const ids = new Map<string, Turn>();
  const { teammate } = lastEvent(journal, "conversation") ?? {};
  for (const event of journal.events) {
    const last = turns.at(-1);
    if (event.kind === "prompt") {
      if (!last || !isRepeat(last, event)) turns.push(beginTurn(journal, event, teammate));
      ids.set(event.id, turns.at(-1) as Turn);
    } else if (event.kind === "tool" && last?.end && isLate(event, last)) {
      Object.assign(last, { hasRunTool: true, files: new Map(last.end.files) });
    } else if (event.kind === "tool" && last) {
      Object.assign(last, { at: event.at, heardAt: event.clock, hasRunTool: true, isUnseen: true });
      if (!event.isBackground) last.ending = undefined;
      for (const path of event.paths) {
        last.named.add(path);
        last.files.set(path, UNHASHED);
      }
    } else if (event.kind === "stop" || event.kind === "seen") {
      const turn = ids.get(event.turn);
      // Another chat's `seen` may be appended after the turn's own stop, and must not replace that.
      if (turn && (event.kind === "stop" || turn.isUnseen || turn.ending === undefined)) endTurn(turn, event);
    }
  }
  return turns;
}

/** Whether this is the turn's own prompt again, as when both the plugin and `setup` report it. */
export function isRepeat(turn: Turn, { hash, at, clock }: Pick<EventOf<"prompt">, "hash" | "at" | "clock">): boolean {
  const { prompt, hasRunTool, end } = turn;
  const isOver = end?.kind === "stop" || end?.ending !== undefined;
  return isAtOnce(prompt, { at, clock }) && prompt.hash === hash && !hasRunTool && !isOver;
}

/** Some hosts do not wait for a tool's hook, which may then come just after the stop. */
function isLate(tool: Moment & { isBackground?: boolean }, { end, isUnseen }: Turn): boolean {
  return end?.kind === "stop" && !isUnseen && !tool.isBackground && isAtOnce(tool, end);
}

function isAtOnce(one: Moment, other: Moment): boolean {
  return Math.abs(one.clock - other.clock) < REPEAT_WINDOW && Math.abs(one.at - other.at) < REPEAT_WINDOW;
}

/** The entry that begins a turn that no prompt hook told of. It began with the code as the last start or stop saw it. */
export function promptlessTurn({ events }: Journal, position: Position, order: number): Entry {
  const looks = events.filter((event): event is EventOf<"start" | "stop"> => ["start", "stop"].includes(event.kind));
  const last = looks.findLast((event) => !("source" in event) || event.source !== "compact");
  return {
    kind: "prompt",
    id: newStepId(),
    order: last?.order === undefined ? order : last.order + 0.5,
    position: last?.position ?? position,
    snapshot: last?.snapshot,
  };
}

function beginTurn(journal: Journal, prompt: EventOf<"prompt">, teammate: string | undefined): Turn {
  const { id, at, order, clock, position } = prompt;
  return {
    kind: "turn",
    id,
    thread: id,
    at,
    order,
    branch: position.branch,
    isEarlier: false,
    worktree: position.worktree === undefined ? undefined : position.root,
    conversation: journalKey(journal),
    agent: journal.conversation?.host,
    snapshot: undefined,
    teammate,
    journal,
    prompt,
    end: undefined,
    ending: undefined,
    files: new Map(),
    named: new Set(),
    hasRunTool: false,
    isUnseen: true,
    heardAt: clock,
    isFollowed: position.isFollowed === true,
  };
}

function endTurn(turn: Turn, end: EventOf<"stop" | "seen">): void {
  const files = new Map(end.needsTool && !turn.hasRunTool ? [] : end.files);
  Object.assign(turn, { end, ending: end.ending, snapshot: end.snapshot, files, isUnseen: false });
  turn.isFollowed ||= end.position.isFollowed === true;
  if (end.kind === "stop") Object.assign(turn, { at: end.at, heardAt: end.clock });
}

/** Where a turn was last known to stand. */
export function positionOf({ prompt, end }: Turn): Position {
  return (end ?? prompt).position;
}

/** Undefined for people. A host that gives no id has a journal in each worktree, whose name then serves. */
export function journalKey({ conversation, name }: Journal): string | undefined {
  return conversation && (conversation.id === "" ? name : conversationKey(conversation));
}

/** What the end of its transcript says of a turn that no hook saw end: some hosts run none at a limit, or on Esc. */
export function endInTranscript({
  journal,
  ending,
  heardAt,
  end,
}: Turn): (TranscriptTail & { clock: number }) | undefined {
  const { transcript } = lastEvent(journal, "conversation") ?? {};
  if (ending !== undefined || transcript === undefined || !journal.conversation) return undefined;
  const clock = modifiedAt(transcript) ?? 0;
  // A transcript that was not written to in this turn still shows how the turn before ended.
  if (clock <= (end?.clock ?? heardAt - REPEAT_WINDOW)) return undefined;
  const tail = ADAPTERS[journal.conversation.host].readTranscriptTail?.(transcript);
  const isStale = tail?.ending === "done" && clock <= heardAt;
  return tail?.ending && !isStale ? { ...tail, clock } : undefined;
}

/** Matches a journal's turn to the transcript's, without keeping the prompt. */
export function promptHash(text: string): string {
  return checksum(text.trim()).slice(0, 8);
}

/** Those of the host's conversations that are in a turn in this worktree. */
export function runningJournals(store: Store, host: Host, worktree: string, now: number): Journal[] {
  return readJournals(store, { prefix: `${host}-`, since: Date.now() - HOUR }).filter((journal) => {
    const last = turnsOf(journal).at(-1);
    return last !== undefined && isRunning(last, now) && positionOf(last).worktree === worktree;
  });
}
