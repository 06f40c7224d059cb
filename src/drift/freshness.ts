import type { Freshness } from "../base/results";
import { MINUTE } from "../base/time";

export function freshnessOf(age: number, limits: { freshMinutes: number; staleMinutes: number }): Freshness {
  if (age >= limits.staleMinutes * MINUTE) return "stale";
  return Math.max(age, 0) < limits.freshMinutes * MINUTE ? "fresh" : "aging";
}

/** Less than a minute is only two clocks that disagree a little. */
export function isInFuture(age: number): boolean {
  return age <= -MINUTE;
}
