// In a repository that jj shares with git, HEAD stands at the parent of the change in hand, so siblings share it.
import { remembering } from "../base/remembering";
import { NO_COMMIT } from "../base/tree-state";
import { runProgram } from "../system/programs";
import type { Checkout } from "./checkout";
import { splitLines } from "./run";
import { readDirtyFiles } from "./status";

export interface JjChanges {
  /** The change that a note written now belongs to. */
  current: () => string;
  /** How near to the change in hand one of its ancestors is, or a change that was squashed into one. The less, the nearer. */
  distanceOf: (change: string) => number | undefined;
  /** Also as part of another that is not merged yet. */
  exists: (change: string) => boolean;
  isMerged: (change: string) => boolean;
}

const DEFAULT_LINE = "::(trunk() | present(main) | present(master))";
const FLAGS = {
  w: "current_working_copy",
  p: 'self.contained_in("@-")',
  a: 'self.contained_in("::@")',
  d: "description",
  m: `self.contained_in("${DEFAULT_LINE}")`,
};
const TEMPLATE = `change_id ++ " " ++ commit_id ++ " -" ++ ${Object.entries(FLAGS)
  .map(([flag, test]) => `if(${test}, "${flag}")`)
  .join(" ++ ")} ++ "\\n"`;
const MAX_SQUASHED_INTO = 50;
const TIMEOUT_MS = 3000;

/** What jj knows of these changes. Undefined when it cannot be asked, or git has moved HEAD since jj last looked. */
export function readJjChanges(
  checkout: Checkout,
  wanted: readonly string[],
  warn: (message: string) => void,
): JjChanges | undefined {
  const revisions = ["@", "@-", ...wanted.filter((id) => /^[k-z]{8,64}$/.test(id)).map((id) => `change_id(${id})`)];
  const listed = askJj(checkout, ["log", "-r", revisions.join(" | "), "-T", TEMPLATE]);
  if (!listed)
    warn("cannot ask jj (0.33 or later) which change is out, so notes go by git's HEAD, which sibling changes share");
  const rows = (listed ?? [])
    .map((line) => line.split(" "))
    .map(([change = "", commit = "", flags = ""]) => ({ change, commit, flags }));
  const working = rows.find(({ flags }) => flags.includes("w"));
  const parent = rows.find(
    ({ flags, commit }) => flags.includes("p") && (commit === checkout.head || checkout.head === NO_COMMIT),
  );
  if (!working || !parent) return undefined;
  const rowOf = (id: string): (typeof rows)[number] | undefined => rows.find(({ change }) => change === id);
  const isClean = (): boolean => {
    const dirty = readDirtyFiles(checkout.git);
    return dirty instanceof Map && dirty.size === 0;
  };
  const predecessorsOf = remembering(
    (revisions: string) => askJj(checkout, ["evolog", "-r", revisions, "-T", 'commit.change_id() ++ "\\n"']) ?? [],
  );
  const wasSquashed = (id: string, into = `ancestors(@, ${MAX_SQUASHED_INTO})`): boolean =>
    predecessorsOf(into).includes(id);
  return {
    // jj drops an empty change with no description as soon as it is left.
    current: () => (!working.flags.includes("d") && !parent.flags.includes("m") && isClean() ? parent : working).change,
    distanceOf: (id) => {
      const row = rowOf(id) ?? (wasSquashed(id) ? parent : undefined);
      return row?.flags.includes("a") ? rows.indexOf(row) : undefined;
    },
    exists: (id) =>
      rowOf(id) !== undefined || wasSquashed(id, `latest(mutable() ~ ${DEFAULT_LINE}, ${MAX_SQUASHED_INTO})`),
    isMerged: (id) => rowOf(id)?.flags.includes("m") === true && id !== working.change,
  };
}

function askJj({ git }: Checkout, args: readonly string[]): string[] | undefined {
  // Without the first flag, jj would commit the working copy.
  const quietly = ["--ignore-working-copy", "--color=never", "--no-pager", "--no-graph"];
  const { status, stdout } = runProgram("jj", [...args, ...quietly], {
    cwd: git.cwd,
    env: git.env,
    stdio: ["ignore", "pipe", "ignore"],
    timeout: TIMEOUT_MS,
  });
  return status === 0 ? splitLines(stdout.toString()) : undefined;
}
