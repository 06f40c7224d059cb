import { Failure } from "./failure";

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
const UNITS: Record<string, number> = { s: 1000, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };

/** Milliseconds since the epoch; a time without a zone is UTC. */
export function parseTime(text: string): number | undefined {
  const [, day, clock = "00:00", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  if (day === undefined) return undefined;
  const time = Date.parse(`${day}T${clock}${zone}`);
  // Date.parse turns 30 February into March.
  const dayExists = !Number.isNaN(time) && new Date(`${day}T00:00Z`).getUTCDate() === Number(day.slice(8));
  return dayExists ? time : undefined;
}

/** As in `2026-09-03T20:14:55Z`. */
export function isoSeconds(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}

/** As in `3h ago`, or `5m in the future`. */
export function describeAge(time: number, now: number): string {
  const apart = Math.abs(now - time);
  const [size, unit] = apart < HOUR ? [MINUTE, "m"] : apart < 2 * DAY ? [HOUR, "h"] : [DAY, "d"];
  return `${Math.floor(apart / size)}${unit} ${time - now >= MINUTE ? "in the future" : "ago"}`;
}

/** The time that a `--since` value stands for: a span such as `2h`, or an ISO time. */
export function parseSince(text: string, now: number): number {
  const [, amount, unit = ""] = /^(\d+)([smhdw])$/.exec(text) ?? [];
  const time = amount === undefined ? parseTime(text) : now - Number(amount) * (UNITS[unit] ?? 0);
  if (time !== undefined) return time;
  throw new Failure("usage", `--since cannot read "${text}"`, {
    hint: "give a span such as 30m, 2h, 7d or 4w, or a time such as 2026-09-03T20:00:00Z",
  });
}

/** Blocks the thread. For short waits in synchronous code only. */
export function sleepSync(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
