import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isObjectId } from "../base/tree-state";
import { isBranchName } from "./branches";

/** The branch that `git bisect reset` would return to. */
export function branchBeingBisected(gitDir: string): string | undefined {
  try {
    const start = readFileSync(join(gitDir, "BISECT_START"), "utf8").trimEnd();
    return isBranchName(start) && !isObjectId(start) ? start : undefined;
  } catch {
    // No bisection is under way.
    return undefined;
  }
}
