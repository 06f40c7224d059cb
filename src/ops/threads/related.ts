// A note of elsewhere that may be about the work here, though no rule gives it. A briefing names it, and quotes nothing.
import { DETACHED, NO_COMMIT } from "../../base/tree-state";
import type { Mentions } from "../../briefing/mentions";
import { isPlainlyDefault, readDefaultBranch } from "../../git/branches";
import { commitsOutside } from "../../git/commits";
import { idOfName } from "../../store/record";
import type { Thread } from "../../threads/group";
import { isUnfinished } from "../../threads/status";
import { canFollow, sourceBranches } from "./follow";
import type { Gathered } from "./gather";
import type { Here } from "./situation";

/** For a briefing that leads with `lead`. */
export function relatedNote(gathered: Gathered, here: Here, lead: Thread | undefined): Mentions["related"] {
  if (!here.isCheckedOut || (lead && !lead.closing)) return undefined;
  const gone = threadGoneDetached(gathered);
  const parent = (gone ?? lead) ? undefined : parentThread(gathered);
  const thread = gone ?? parent ?? (lead ? undefined : threadOfOwnCommits(gathered));
  if (!thread || here.isMerged(thread)) return undefined;
  return { branch: thread.branch, id: idOfName(thread.newest.name), isParent: thread === parent };
}

/** The unfinished thread of the branch that this one was made from, or of the nearest below that in a stack. */
function parentThread(gathered: Gathered): Thread | undefined {
  for (const branch of sourceBranches(gathered)) {
    const threads = branch === DETACHED ? [] : gathered.threads.onBranch(branch);
    if (threads.length > 0) return threads.find(isUnfinished);
  }
  return undefined;
}

/** The newest unfinished thread with a note at one of HEAD's commits that the default branch lacks. */
function threadOfOwnCommits(gathered: Gathered): Thread | undefined {
  const { checkout, threads, list } = gathered;
  if (list.entries.length === 0 || checkout.head === NO_COMMIT || isPlainlyDefault(checkout, checkout.branch))
    return undefined;
  const [first, ...others] = readDefaultBranch(checkout.git).tips.map((tip) =>
    commitsOutside(checkout.git, tip, [checkout.head]),
  );
  const own = [...(first ?? [])].filter((commit) => others.every((outside) => outside.has(commit)));
  // A record's name holds its commit, so none has to be opened.
  const heads = new Set(own.map((commit) => commit.slice(0, 7)));
  if (heads.size === 0) return undefined;
  return list.entries
    .flatMap((entry) => (heads.has(entry.name.split("--").at(-2) ?? "") && threads.of(entry)) || [])
    .findLast((thread) => canFollow(gathered, thread));
}

/** A thread that left this branch for a detached HEAD, where no `git switch` finds it again. */
function threadGoneDetached(gathered: Gathered): Thread | undefined {
  const { checkout, threads } = gathered;
  const wasOfBranch = ({ records }: Thread): boolean => {
    const last = records.findLast(({ filing }) => filing.branch !== DETACHED);
    const home = last && threads.homeOf(last);
    return home?.branch === checkout.branch && !home.isEarlier;
  };
  return threads.onBranch(DETACHED).find((thread) => canFollow(gathered, thread) && wasOfBranch(thread));
}
