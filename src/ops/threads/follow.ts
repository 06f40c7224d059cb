import { DETACHED, NO_COMMIT } from "../../base/tree-state";
import { measureDrift } from "../../drift/drift";
import { gitStateOf } from "../../drift/git-state";
import { readBranchTips, readDefaultBranch } from "../../git/branches";
import { branchBeingBisected, isBranchName } from "../../git/checkout";
import { commitsOutside, knownCommits, mergeBase } from "../../git/commits";
import { headEvents } from "../../git/reflog";
import { diffCommits } from "../../git/trees";
import type { RecordEntry } from "../../store/record-list";
import { madeFrom } from "../../threads/follow";
import type { Thread } from "../../threads/group";
import { isUnfinished } from "../../threads/status";
import { recordOf, type Gathered } from "./gather";

/** Each costs several git calls. */
const MAX_EXAMINED = 5;

/** The unfinished threads of other branches whose work has come to this checkout, newest first. */
export function followedThreads(gathered: Gathered, wasWrittenHere: (entry: RecordEntry) => boolean): Thread[] {
  const { checkout, threads, list } = gathered;
  if (list.entries.length === 0) return [];
  const unfinishedOn = (branch: string): Thread[] =>
    threads
      .onBranch(branch)
      .filter((thread) => canFollow(gathered, thread) && (branch !== DETACHED || wasWrittenHere(thread.newest)));
  const cameAlong = (thread: Thread): boolean => hasOwnWork(gathered, thread) && isWorkHere(gathered, thread);

  if (checkout.branch !== DETACHED) {
    const [source] = sourceBranches(gathered);
    return source === undefined ? [] : unfinishedOn(source).slice(0, MAX_EXAMINED).filter(cameAlong);
  }
  const bisected = branchBeingBisected(checkout.gitDir);
  if (bisected !== undefined) return unfinishedOn(bisected);
  const rewritten = unfinishedOn(DETACHED).slice(0, MAX_EXAMINED).filter(cameAlong);
  if (rewritten.length > 0) return rewritten;
  const { local, remote } = readBranchTips(checkout.git);
  const atTip = [...new Map([...remote, ...local])].filter(([, tip]) => tip === checkout.head);
  return atTip
    .flatMap(([branch]) => unfinishedOn(branch))
    .sort((left, right) => right.newest.createdAt - left.newest.createdAt);
}

/** A note of a jj change goes by that change alone. */
export function canFollow(gathered: Gathered, thread: Thread): boolean {
  return isUnfinished(thread) && !(thread.newest.filing.change && gathered.jj());
}

/** What this worktree made its branch from, what it made that from, and so on. */
export function* sourceBranches({ checkout, lives }: Gathered): Generator<string, void> {
  let branch: string | undefined = checkout.branch;
  for (let step = 0; step < MAX_EXAMINED; step++) {
    branch = madeFrom(branch, lives, () => headEvents(checkout));
    if (branch === undefined || !isBranchName(branch)) return;
    yield branch;
  }
}

/** Commits that the default branch lacks, or uncommitted files that it has not got since. */
function hasOwnWork(gathered: Gathered, { newest, branch }: Thread): boolean {
  const { git, head: now } = gathered.checkout;
  const { changed_files: files, head } = recordOf(gathered, newest).header;
  const { name, tips } = readDefaultBranch(git);
  const known = name === branch || head === NO_COMMIT ? undefined : knownCommits(git, [head]).get(head);
  if (known !== undefined && tips.every((tip) => commitsOutside(git, tip, [known]).has(known))) return true;
  if (files.length === 0 || now === NO_COMMIT) return files.length > 0;
  return tips.every((tip) => {
    const fork = mergeBase(git, tip, now);
    const committed = fork === undefined ? undefined : diffCommits(git, head, fork);
    return files.some((path) => !committed?.has(path));
  });
}

function isWorkHere(gathered: Gathered, { newest }: Thread): boolean {
  const { header } = recordOf(gathered, newest);
  const state = gitStateOf(gathered.checkout, header.head);
  const { work } = measureDrift(gathered.checkout, header, state, "");
  return work === "present" || (work === "unknown" && (state.kind === "exact" || state.kind === "advanced"));
}
