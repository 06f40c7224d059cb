import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "./checkout";
import { askGit, tryGit, type Git } from "./run";

/** Git leaves the list of patterns behind when a checkout ceases to be sparse. */
export function wasEverSparse({ gitDir }: Pick<Checkout, "gitDir">): boolean {
  return existsSync(join(gitDir, "info/sparse-checkout"));
}

/** The tracked files at or under a path that a sparse checkout leaves off the disk. */
export function filesLeftOut(checkout: Checkout, path: string): string[] {
  if (!wasEverSparse(checkout)) return [];
  const entries = askGit(checkout.git, ["ls-files", "-z", "-t", "--", path])?.split("\0") ?? [];
  return entries.filter((entry) => entry.startsWith("S ")).map((entry) => entry.slice(2));
}

/** Undefined when a partial clone has not fetched it. */
export function readFromIndex(git: Git, path: string): Buffer | undefined {
  const { status, stdout } = tryGit(git, ["cat-file", "blob", `:${path}`]);
  return status === 0 ? stdout : undefined;
}
