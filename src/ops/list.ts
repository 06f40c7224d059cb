import type { HandoverList, ListedHandover } from "../base/results";
import type { World } from "../base/world";
import { gitStatesOf } from "../drift/git-state";
import { checkedBranchName } from "../git/branches";
import type { RecordEntry } from "../record/entry";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { gatherTeammates, gatherThreads, isEntryOfBranch, serve, type Gathered } from "./threads/gather";
import { objectiveLine } from "./threads/objective";
import { openWorkspace } from "./workspace";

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
