import { distance } from "fastest-levenshtein";

/** The candidate that `typed` is most likely a misspelling of. */
export function nearest(typed: string, candidates: readonly string[]): string | undefined {
  const limit = typed.length <= 3 ? 1 : 2;
  const near = candidates.filter(
    (each) => Math.abs(each.length - typed.length) <= limit && distance(typed, each) <= limit,
  );
  return near.sort((left, right) => distance(typed, left) - distance(typed, right))[0];
}
