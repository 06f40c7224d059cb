import { listActivity, readActivity, removeActivity, writeActivity } from "./activity-files";
import type { Store } from "./layout";

export interface Claim {
  at: number;
  about?: string;
  /** By the machine's clock. */
  clock?: number;
}

/**
 * Takes the right to speak, if `isFree` says so of the claim before. A host may run two of our hook files at once:
 * both then try to link the same next number, and only one can.
 */
export function takeClaim(store: Store, key: string, claim: Claim, isFree: (latest: Claim) => boolean): boolean {
  const nameOf = (number: number): string => `${key}.${number}.json`;
  const numbers = listActivity(store, "claims")
    .filter((name) => name.startsWith(`${key}.`))
    .map((name) => parseInt(name.slice(key.length + 1), 10) || 0);
  const newest = Math.max(0, ...numbers);
  const latest = readActivity(store, "claims", nameOf(newest));
  // The other fields are only compared, so one of a wrong type does no harm.
  if (typeof latest?.at === "number" && !isFree(latest as unknown as Claim)) return false;
  if (!writeActivity(store, "claims", nameOf(newest + 1), { content: claim, at: claim.at }, "once")) return false;
  // The one before stays: a rival may have listed it and not yet read it.
  for (const number of numbers) if (number < newest) removeActivity(store, "claims", nameOf(number));
  return true;
}
