// What a journal lets go of: text that may no longer be kept, what is too old, and what is too much.
import { joinChanges } from "./credit";
import type { JournalEvent, Keeps } from "./journal";

const RECENT_CHARACTERS = 300_000;
const OLD_PROMPTS_KEPT = 12;
const OLD_CHANGES_KEPT = 1000;
/** Of these kinds, the newest says all that matters. */
const STATES = ["settings", "start", "stop", "plan", "summary", "briefed", "continued", "owed"];

/** `off` are the switches that git's settings turn off. */
export function keepsOf(policy: { keepPrompts: boolean; keepLastMessage: boolean }, off: readonly string[]): Keeps {
  const keepsText = policy.keepLastMessage;
  return { keepsText, keepsPrompts: keepsText && policy.keepPrompts && !off.includes("prompts") };
}

/** A plan, a to-do list and a summary repeat the user's words, so they go with the prompts. */
export function withoutForbidden(events: readonly JournalEvent[], { keepsPrompts, keepsText }: Keeps): JournalEvent[] {
  return events.flatMap((event): JournalEvent | [] => {
    if (keepsPrompts && keepsText) return event;
    if (event.kind === "prompt") return event.text === undefined ? event : { ...event, text: undefined };
    return ["plan", "todos", "summary"].includes(event.kind) || (event.kind === "message" && !keepsText) ? [] : event;
  });
}

/** The newest events, and before them the first request, the longest prompts, and all older changes as one turn. */
export function trimmed(events: readonly JournalEvent[], oldestTime: number): JournalEvent[] {
  const lastTree = events.findLast((event) => event.kind === "code" && event.tree);
  const living = events.filter((event) => event.at >= oldestTime || event === lastTree);
  let size = 0;
  const cut = living.findLastIndex((event) => (size += JSON.stringify(event).length) > RECENT_CHARACTERS) + 1;
  const old = living.slice(0, cut);

  const prompts = old.filter((event) => event.kind === "prompt" && event.text);
  const longest = prompts.toSorted((left, right) => JSON.stringify(right).length - JSON.stringify(left).length);
  const kept = new Set([lastTree, prompts[0], ...longest.slice(0, OLD_PROMPTS_KEPT)]);
  for (const kind of [...STATES, "code", "prompt"]) kept.add(old.findLast((event) => event.kind === kind));

  const turns = old.filter((event) => event.kind === "turn");
  const [first, last] = [turns[0], turns.at(-1)];
  const changes = joinChanges(turns.flatMap((turn) => turn.changes)).slice(-OLD_CHANGES_KEPT);
  const merged = first && last ? [{ ...last, since: first.since, changes }] : [];
  return [...old.flatMap((event) => (event === last ? merged : kept.has(event) ? [event] : [])), ...living.slice(cut)];
}
