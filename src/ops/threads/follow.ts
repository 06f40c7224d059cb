import { DETACHED, NO_COMMIT } from "../../base/tree-state";
import { measureDrift } from "../../drift/drift";
import { gitStateOf } from "../../drift/git-state";
import { branchBeingBisected } from "../../git/bisect";
import { isBranchName, readBranchTips, readDefaultBranch } from "../../git/branches";
import { commitsOutside, knownCommits } from "../../git/commits";
import { headEvents } from "../../git/reflog-events";
import type { RecordEntry } from "../../record/entry";
import { madeFrom } from "../../threads/follow";
import type { Thread } from "../../threads/group";
import { recordOf, type Gathered } from "./gather";

/** Each costs several git calls. */
const MAX_EXAMINED = 5;

/** The unfinished threads of other branches whose work has come to this checkout, newest first. */
export function followedThreads(gathered: Gathered, wasWrittenHere: (entry: RecordEntry) => boolean): Thread[] {
  const { checkout, threads, lives, list } = gathered;
  if (list.entries.length === 0) return [];
  const unfinishedOn = (branch: string): Thread[] =>
    threads
      .onBranch(branch)
      .filter(
        ({ closing, isEarlier, newest }) =>
          !closing &&
          !isEarlier &&
          !(newest.filing.change && gathered.jj()) &&
          (branch !== DETACHED || wasWrittenHere(newest)),
      );
  const cameAlong = (thread: Thread): boolean => hasOwnWork(gathered, thread) && isWorkHere(gathered, thread);

  if (checkout.branch !== DETACHED) {
    const source = madeFrom(lives.of(checkout.branch), () => headEvents(checkout));
    return source !== undefined && isBranchName(source)
      ? unfinishedOn(source).slice(0, MAX_EXAMINED).filter(cameAlong)
      : [];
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

/** Uncommitted files, or commits that the default branch lacks. */
function hasOwnWork(gathered: Gathered, { newest, branch }: Thread): boolean {
  const { git } = gathered.checkout;
  const { changed_files: files, head } = recordOf(gathered, newest).header;
  if (files.length > 0 || head === NO_COMMIT) return files.length > 0;
  const { name, tips } = readDefaultBranch(git);
  const known = name === branch ? undefined : knownCommits(git, [head]).get(head);
  return known !== undefined && tips.every((tip) => commitsOutside(git, tip, [known]).has(known));
}

function isWorkHere(gathered: Gathered, { newest }: Thread): boolean {
  const { header } = recordOf(gathered, newest);
  const state = gitStateOf(gathered.checkout, header.head);
  const { work } = measureDrift(gathered.checkout, header, state, "");
  return work === "present" || (work === "unknown" && (state.kind === "exact" || state.kind === "advanced"));
}
