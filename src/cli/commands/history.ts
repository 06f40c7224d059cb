import { safeLine } from "../../base/text";
import { readHistory, type LedgerEvent } from "../../ops/history";
import type { Invocation, Outcome } from "../spec";
import { asLines } from "../terminal";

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
