import type { HandoverList, ListedHandover } from "../base/results";
import { safeLine } from "../base/text";
import type { World } from "../base/world";
import { gitStatesOf } from "../drift/git-state";
import { checkedBranchName } from "../git/checkout";
import { gatherTeammates, gatherThreads, isEntryOfBranch, serve, type Gathered } from "../ops/threads/gather";
import { objectiveLine } from "../ops/threads/objective";
import { loadPolicyOrDefaults } from "../store/policy-file";
import type { RecordEntry } from "../store/record-list";
import { openWorkspace } from "../store/workspace";
import { asLines, isTerminal, STDOUT } from "../system/process";
import type { Invocation, Outcome } from "./command";

export interface ListOptions {
  branch?: string;
  limit?: number;
}

/** A record of the user's, or of a teammate's. */
export interface Listed {
  among: Gathered;
  entry: RecordEntry;
}

/** The repository's records, newest first. */
export async function listHandovers(world: World, { branch, limit = Infinity }: ListOptions): Promise<HandoverList> {
  const gathered = gatherThreads(openWorkspace(world));
  const policy = await loadPolicyOrDefaults(gathered.store);
  const listed = everyRecord(gathered, branch, limit).filter(({ among, entry }) => among.list.open(entry));
  const here = new Set(listed.filter((each) => isEntryOfBranch(each.among, each.entry, gathered.checkout.branch)));
  const headOf = ({ among, entry }: Listed): string => among.list.open(entry)?.header.head ?? "";
  const stateOf = gitStatesOf(gathered.checkout, Array.from(here, headOf));
  const describe = (each: Listed): ListedHandover & { objective: string } => {
    const { summary, note } = serve(each.among, each.entry);
    const state = here.has(each) ? stateOf(headOf(each)) : "different_context";
    return { ...summary, git_state: state, objective: objectiveLine(note, policy) };
  };
  return { handovers: listed.map(describe) };
}

/** Teammates' too, newest first: by the clock, or on one branch in its own order. */
export function everyRecord(gathered: Gathered, named: string | undefined, limit = Infinity): Listed[] {
  const branch = named === undefined ? undefined : checkedBranchName(named);
  const newestOf = (among: Gathered): Listed[] => {
    const entries = among.list.entries.toReversed();
    if (branch === undefined) entries.sort((left, right) => right.createdAt - left.createdAt);
    const found: Listed[] = [];
    for (const entry of entries) {
      if (found.length >= limit) break;
      const isRepeated = among !== gathered && gathered.list.named(entry.name) !== undefined;
      if (!isRepeated && (branch === undefined || isEntryOfBranch(among, entry, branch))) found.push({ among, entry });
    }
    return found;
  };
  const [own, theirs] = [newestOf(gathered), newestOf(gatherTeammates(gathered))];
  if (theirs.length === 0) return own;
  return [...own, ...theirs].sort((left, right) => right.entry.createdAt - left.entry.createdAt).slice(0, limit);
}

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const list = await listHandovers(world, { branch: flags.text("branch"), limit: flags.count("limit") });
  const widest = (key: "task_id" | "git_state"): number =>
    list.handovers.reduce((width, row) => Math.max(width, row[key].length), 0);
  const [taskWidth, stateWidth] = [Math.min(widest("task_id"), 32), widest("git_state")];
  const line = ({ created_at, task_id, git_state, path, outcome, teammate }: ListedHandover): string => {
    const marks = [outcome, teammate && `from ${teammate}`].flatMap((mark) => (mark ? [`(${mark})`] : []));
    return safeLine([created_at, task_id.padEnd(taskWidth), git_state.padEnd(stateWidth), path, ...marks].join("  "));
  };
  return {
    json: list,
    // A script may take the path from the end of the line, so only a person gets the Objective.
    text: asLines(
      list.handovers.map(isTerminal(STDOUT) ? (row) => `${line(row)}\n    ${safeLine(row.objective)}`.trimEnd() : line),
    ),
    remarks: list.handovers.length > 0 ? [] : ["no records"],
  };
}
