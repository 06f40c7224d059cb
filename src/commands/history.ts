import { safeLine } from "../base/text";
import { parseSince, parseTime } from "../base/time";
import { linesFromEnd, parseEvent, type LedgerEvent } from "../store/ledger";
import { openWorkspace } from "../store/workspace";
import { asLines } from "../system/process";
import type { Invocation, Outcome } from "./command";

const DEFAULT_LIMIT = 20;

/** The newest events that match, in the ledger's order. */
export function run({ world, flags }: Invocation): Outcome {
  const [task, name, when] = ["task", "event", "since"].map(flags.text);
  const limit = flags.count("limit") ?? DEFAULT_LIMIT;
  const since = when === undefined ? undefined : parseSince(when, world.now());
  const matches = (event: LedgerEvent): boolean =>
    (task === undefined || event.task_id === task) &&
    (name === undefined || event.event === name) &&
    (since === undefined || (parseTime(event.ts) ?? 0) >= since);

  const events: LedgerEvent[] = [];
  for (const line of linesFromEnd(openWorkspace(world).store)) {
    const event = parseEvent(line);
    if (event && matches(event) && isShallow(event) && events.push(event) >= limit) break;
  }
  events.reverse();
  return { json: { events }, text: asLines(events.map(eventLine)), remarks: events.length > 0 ? [] : ["no events"] };
}

/** JSON.parse takes any depth, but printing a very deep value overflows the stack. */
function isShallow(value: unknown, levels = 64): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}

/** Fields that have a column of their own, or that only a program wants. */
const NOT_DETAILS = new Set(["ts", "event", "task_id", "head", "by", "sha256"]);

function eventLine(event: LedgerEvent): string {
  const text = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  const details = Object.entries(event).flatMap(([key, value]) =>
    NOT_DETAILS.has(key) || value === "" ? [] : `${key}=${text(value)}`,
  );
  return safeLine([event.ts, event.event.padEnd(16), text(event.task_id ?? "none"), ...details].join("  "));
}
