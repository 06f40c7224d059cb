import { remembering } from "../base/remembering";
import { DETACHED } from "../base/tree-state";
import type { Filing, RecordEntry, RecordList } from "../store/record-list";
import { homeOf, namesOf, type BranchLives, type Home } from "./branch-life";

/** One piece of work. It is on the branch of its newest record. */
export interface Thread extends Home {
  id: string;
  /** Oldest first. */
  records: RecordEntry[];
  newest: RecordEntry;
  /** The record that finished it: its own newest, or one that ended all of the branch. */
  closing: RecordEntry | undefined;
}

/** Lists come newest first. Placing a thread may read a reflog, so each is placed when it is first asked for. */
export interface Threads {
  all: () => Thread[];
  onBranch: (branch: string) => Thread[];
  of: (entry: RecordEntry) => Thread | undefined;
  withId: (id: string) => Thread | undefined;
  idOf: (entry: RecordEntry) => string;
  homeOf: (entry: RecordEntry) => Home;
  /** Its notes since it was last opened, oldest first. Nothing is carried past `done`. */
  notesOf: (thread: Thread) => RecordEntry[];
}

type Group = Pick<Thread, "id" | "records"> & { placed?: Thread };

export function groupThreads(list: RecordList, lives: BranchLives, counts: (entry: RecordEntry) => boolean): Threads {
  const home = remembering((entry: RecordEntry) => homeOf(entry, list, lives));
  const { byChain, branchClosings } = groupChains(list.entries, home, counts);
  const groups = [...new Set(byChain.values())].sort(
    (left, right) => newestOf(right).position - newestOf(left).position,
  );

  const ends = (closing: RecordEntry, entry: RecordEntry): boolean => {
    if (closing.filing.change ?? entry.filing.change) return closing.filing.change === entry.filing.change;
    const { branch } = home(entry);
    if (branch === DETACHED) return placeOf(closing.filing) === placeOf(entry.filing);
    return namesOf(lives.of(branch)).includes(closing.filing.branch) && home(closing).branch === branch;
  };
  const place = (group: Group): Thread => {
    if (group.placed) return group.placed;
    const newest = newestOf(group);
    const closing = newest.filing.ends
      ? newest
      : branchClosings.find((each) => each.position > newest.position && ends(each, newest));
    return (group.placed = { id: group.id, records: group.records, newest, closing, ...home(newest) });
  };
  const withId = (id: string): Thread | undefined => {
    const group = byChain.get(id);
    return group && place(group);
  };

  return {
    all: () => groups.map(place),
    onBranch: (branch) => {
      const names = branch === DETACHED ? [branch] : namesOf(lives.of(branch));
      const named = groups.filter((group) => names.includes(newestOf(group).filing.branch));
      return named.map(place).filter((thread) => thread.branch === branch);
    },
    of: ({ filing }) => withId(filing.chain),
    withId,
    idOf: ({ filing }) => byChain.get(filing.chain)?.id ?? filing.chain,
    homeOf: home,
    notesOf: ({ records }) => {
      const end = records.findLastIndex(({ filing }) => !filing.ends) + 1;
      let start = end - 1;
      for (let next = branchClosings.length - 1; start > 0; start--) {
        const [before, note] = [records[start - 1], records[start]] as [RecordEntry, RecordEntry];
        let isEnded = before.filing.ends !== undefined;
        for (let closing; (closing = branchClosings[next]) && closing.position > before.position; next--) {
          isEnded ||= closing.position < note.position && ends(closing, before);
        }
        if (isEnded) break;
      }
      return records.slice(Math.max(0, start), end);
    },
  };
}

function groupChains(
  entries: readonly RecordEntry[],
  home: (entry: RecordEntry) => Home,
  counts: (entry: RecordEntry) => boolean,
): { byChain: Map<string, Group>; branchClosings: RecordEntry[] } {
  const byChain = new Map<string, Group>();
  const loose = new Map<string, Group[]>();
  const branchClosings: RecordEntry[] = [];
  const begin = (entry: RecordEntry): Group => {
    const fresh: Group = { id: entry.filing.chain, records: [] };
    if (!entry.filing.isLoose) return fresh;
    // The name may have passed to another branch since its earlier records.
    const ofName = loose.get(placeOf(entry.filing)) ?? [];
    const known = ofName.find(({ records: [first = entry] }) => home(first).branch === home(entry).branch);
    if (!known) loose.set(placeOf(entry.filing), [...ofName, fresh]);
    return known ?? fresh;
  };
  for (const entry of entries) {
    const { chain, ends, mayBeCopied } = entry.filing;
    if (mayBeCopied && !counts(entry)) continue;
    let group = byChain.get(chain);
    if (!group) byChain.set(chain, (group = begin(entry)));
    group.records.push(entry);
    if (ends === "branch") branchClosings.push(entry);
  }
  return { byChain, branchClosings };
}

/** Each worktree's detached HEAD is a branch of its own. */
function placeOf({ branch, worktree }: Filing): string {
  return branch === DETACHED ? `${branch} ${worktree}` : branch;
}

function newestOf({ records }: Group): RecordEntry {
  return records.at(-1) as RecordEntry;
}
