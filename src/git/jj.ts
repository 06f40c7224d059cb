// In a repository that jj shares with git, HEAD stands at the parent of the change in hand, so siblings share it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { NO_COMMIT } from "../base/tree-state";
import { remembering, type World } from "../base/world";
import { runProgram } from "../system/programs";
import type { Checkout } from "./checkout";
import { splitLines, type Git } from "./run";
import { readDirtyFiles } from "./status";

export interface JjChanges {
  /** The change that a note written now belongs to. */
  current: () => string;
  /** How near to the change in hand one of its ancestors is, or a change that was squashed into one. */
  distanceOf: (change: string) => number | undefined;
  /** Also as part of another that is not merged yet. */
  exists: (change: string) => boolean;
  isMerged: (change: string) => boolean;
}

const MERGED = "::(trunk() | present(main) | present(master))";
const REVSETS = { working: "@", parent: "@-", ancestor: "::@", merged: MERGED };
const MARKS = Object.entries(REVSETS).map(([mark, revset]) => `if(self.contained_in("${revset}"), "${mark}")`);
/** A line of words for each change: its id, its commit, and the marks that apply to it. */
const TEMPLATE = `separate(" ", change_id, commit_id, if(description, "described"), ${MARKS.join(", ")}) ++ "\\n"`;
const MAX_SQUASHED_INTO = 50;
const TIMEOUT_MS = 3000;

export function isSharedWithJj({ root }: Checkout): boolean {
  return existsSync(join(root, ".jj"));
}

/** What jj knows of these changes. Undefined when it cannot be asked, or git has moved HEAD since jj last looked. */
export function readJjChanges({ git, head }: Checkout, wanted: string[], warn: World["warn"]): JjChanges | undefined {
  const revisions = ["@", "@-", ...wanted.filter((id) => /^[k-z]{8,64}$/.test(id)).map((id) => `change_id(${id})`)];
  const rows = askJj(git, "log", revisions.join(" | "), TEMPLATE).map((line) => line.split(" "));
  if (!rows[0])
    warn("cannot ask jj (0.33 or later) which change is out, so notes go by git's HEAD, which sibling changes share");
  const working = rows.find((row) => row.includes("working"));
  const parent = rows.find((row) => row.includes("parent") && (row.includes(head) || head === NO_COMMIT));
  if (!working || !parent) return undefined;
  const rowOf = (id: string): string[] | undefined => rows.find((row) => row[0] === id);
  const isClean = (dirty = readDirtyFiles(git)): boolean => dirty instanceof Map && dirty.size === 0;
  const squashedInto = remembering((revset: string) => askJj(git, "evolog", revset, 'commit.change_id() ++ "\\n"'));
  return {
    // jj drops an empty change with no description as soon as it is left.
    current: () =>
      (!working.includes("described") && !parent.includes("merged") && isClean() ? parent : working)[0] ?? "",
    distanceOf: (id) => {
      const row = rowOf(id) ?? (squashedInto(`ancestors(@, ${MAX_SQUASHED_INTO})`).includes(id) ? parent : []);
      return row.includes("ancestor") ? rows.indexOf(row) : undefined;
    },
    exists: (id) =>
      Boolean(rowOf(id)) || squashedInto(`latest(mutable() ~ ${MERGED}, ${MAX_SQUASHED_INTO})`).includes(id),
    isMerged: (id) => rowOf(id)?.includes("merged") === true && id !== working[0],
  };
}

function askJj({ cwd, env }: Git, command: string, revset: string, template: string): string[] {
  // Without the first flag, jj would commit the working copy.
  const flags = ["--ignore-working-copy", "--color=never", "--no-pager", "--no-graph", "-r", revset, "-T", template];
  const { status, stdout } = runProgram("jj", [command, ...flags], { cwd, env, timeout: TIMEOUT_MS });
  return status === 0 ? splitLines(stdout.toString()) : [];
}
