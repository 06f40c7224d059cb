import { safeLine } from "../base/text";
import { parseSince, parseTime } from "../base/time";
import type { World } from "../base/world";
import { linesFromEnd, parseEvent, type LedgerEvent } from "../store/ledger";
import { openWorkspace } from "../store/workspace";
import { asLines } from "../system/process";
import type { Invocation, Outcome } from "./command";

export interface HistoryOptions {
  task?: string;
  event?: string;
  since?: string;
  limit?: number;
}

const DEFAULT_LIMIT = 20;
const MAX_NESTING = 64;

/** The newest events that match, in the ledger's order. */
export function readHistory(world: World, options: HistoryOptions): { events: LedgerEvent[] } {
  const { task, event: name, limit = DEFAULT_LIMIT } = options;
  const since = options.since === undefined ? undefined : parseSince(options.since, world.now());
  const matches = (event: LedgerEvent): boolean =>
    (task === undefined || event.task_id === task) &&
    (name === undefined || event.event === name) &&
    (since === undefined || (parseTime(event.ts) ?? 0) >= since);

  const events: LedgerEvent[] = [];
  for (const line of linesFromEnd(openWorkspace(world).store)) {
    const event = parseEvent(line);
    if (event && matches(event) && isShallow(event) && events.push(event) >= limit) break;
  }
  return { events: events.reverse() };
}

/** JSON.parse takes any depth, but printing the value would overflow the stack. */
function isShallow(value: unknown, levels = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}

/** Fields that have a column of their own, or that only a program wants. */
const NOT_DETAILS = new Set(["ts", "event", "task_id", "head", "by", "sha256"]);

export function run({ world, flags }: Invocation): Outcome {
  const history = readHistory(world, {
    task: flags.text("task"),
    event: flags.text("event"),
    since: flags.text("since"),
    limit: flags.count("limit"),
  });
  return {
    json: history,
    text: asLines(history.events.map(eventLine)),
    remarks: history.events.length > 0 ? [] : ["no events"],
  };
}

function eventLine(event: LedgerEvent): string {
  const text = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  const details = Object.entries(event).flatMap(([key, value]) =>
    NOT_DETAILS.has(key) || value === "" ? [] : `${key}=${text(value)}`,
  );
  return safeLine([event.ts, event.event.padEnd(16), text(event.task_id ?? "none"), ...details].join("  "));
}
