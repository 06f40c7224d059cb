// What has become of a conversation's changes on a branch.
import { creditsOf, joinChanges, type Credit } from "../../activity/credit";
import type { Activity } from "../../activity/fold";
import { compareMoments, type Moment } from "../../activity/journal";
import type { UnrecordedWork } from "../../activity/work";
import { cleanTreeState, UNHASHED } from "../../base/tree-state";
import { listedVersions } from "../../drift/between";
import { versionsIn } from "../../drift/turn-changes";
import { branchTip } from "../../git/branches";
import type { Checkout } from "../../git/checkout";
import { isJjCheckout } from "../../git/jj";
import { headEvents } from "../../git/reflog";
import { readDirtyFiles, type DirtyFile } from "../../git/status";
import { readTreeState } from "../../git/tree-state";
import { namesOf } from "../../threads/branch-life";
import { isEntryOfBranch, type Gathered } from "../threads/gather";
import { coversOf, isAfter, uncovered } from "./covers";

/** Each costs a git call. */
const MAX_COMMITS = 5;

/** Undefined when there is nothing to tell. `checkout` is its worktree, if that is still there. */
export function workOf(
  gathered: Gathered,
  branch: string,
  checkout: Checkout | undefined,
  own: Activity,
  all: readonly Activity[],
): (Pick<UnrecordedWork, "status" | "hasRecord"> & { changes: Credit[] }) | undefined {
  const { git } = gathered.checkout;
  const life = gathered.lives.of(branch);
  const [names, madeAt] = [namesOf(life), life.start === undefined ? 0 : (life.events[0]?.time ?? 0)];
  // Earlier ones are of another branch that had this name.
  const isSinceMade = ({ clock }: Moment): boolean => clock >= madeAt - 1000;
  const isOwn = ({ branch, turn }: Credit): boolean => names.includes(branch) && isSinceMade(turn);
  const isOut = checkout?.branch === branch;
  const mayCount = creditsOf(own, all);
  const dirty =
    isOut && mayCount.length > 0 ? readDirtyFiles(checkout.git, "--no-renames") : new Map<string, DirtyFile>();
  // Git takes uncommitted files along to another branch.
  const mayHaveCome = ({ isCommitted, path, turn }: Credit): boolean =>
    isOut && !isCommitted && (dirty.has(path) || (own.ending !== "done" && madeAt > turn.clock - 1000));
  const credits = mayCount.filter((credit) => isOwn(credit) || mayHaveCome(credit));
  const later = all.filter(
    ({ key, turns }) =>
      key !== own.key &&
      turns.some(
        (turn) => compareMoments(turn, own.seen) > 0 && turn.changes.some((each) => names.includes(each.branch)),
      ),
  );
  const isSuperseded = later.length > 0;
  const isFinished = own.ending === "done";
  const tree = isOut && credits.some(({ path }) => dirty.has(path)) ? readTreeState(checkout) : undefined;
  const current = tree && listedVersions(tree);
  const isDirty = (credit: Credit): boolean => {
    const file = dirty.get(credit.path);
    return !!file && (!isFinished || current?.get(credit.path) === credit.now || !wasSettled(credit, file, own, all));
  };
  if (isFinished && isSuperseded && !credits.some(isDirty)) return undefined;
  if (credits.length === 0 && own.ending !== "limit") return undefined;

  const covers = coversOf(gathered, branch, own, all);
  const changes = joinChanges(uncovered(gathered.checkout, credits, covers));
  const newest = gathered.list.entries.findLast((entry) => isEntryOfBranch(gathered, entry, branch));
  const hasRecord =
    newest !== undefined && !newest.filing.ends && newest.createdAt <= (changes.at(-1)?.turn ?? own.seen).at;
  if (changes.length === 0) {
    const asked = own.prompts.at(-1);
    const isHere = names.includes(own.looks.at(-1)?.branch ?? "");
    // A successor that was cut off in turn may have been told no more than "continue".
    const isOvertaken = later.some(({ ending }) => ending === "done");
    const isOpen = asked && isHere && !isOvertaken && !covers.some(({ record }) => isAfter(record, asked));
    return isOpen && own.ending === "limit" ? { status: "unbegun", hasRecord, changes } : undefined;
  }

  const tip = isOut ? checkout.head : branchTip(git, branch);
  if (tip === undefined) return undefined;
  const paths = changes.map(({ path }) => path);
  const versions = versionsIn(git, tree && changes.some(isDirty) ? tree : cleanTreeState(tip), paths);
  const present = changes.filter((change) => {
    const version = versions.get(change.path);
    if (isDirty(change)) return version !== change.then || version === UNHASHED;
    return isOwn(change) ? version !== change.then : version === change.now;
  });
  if (present.length > 0)
    return { status: isFinished && !present.some(isDirty) ? "committed" : "open", hasRecord, changes: present };
  const lost = changes.filter((change) => isOwn(change) && !change.isCommitted);
  // jj has kept them, in the change that was left.
  if (isJjCheckout(gathered.checkout)) return undefined;
  if (lost.length === 0 || isSuperseded || (checkout && (!isOut || wasCommitted(checkout, lost)))) return undefined;
  return { status: "gone", hasRecord, changes: lost };
}

/** One of the next commits that were made in that worktree holds them, so they went to another branch. */
function wasCommitted(checkout: Checkout, changes: readonly Credit[]): boolean {
  const since = Math.max(...changes.map(({ turn }) => turn.clock)) - 1000;
  const paths = changes.map(({ path }) => path);
  const commits = headEvents(checkout).filter(({ kind, time }) => kind === "committed" && time >= since);
  return commits.slice(0, MAX_COMMITS).some(({ commit }) => {
    const versions = versionsIn(checkout.git, cleanTreeState(commit), paths);
    return changes.every(({ path, now }) => versions.get(path) === now);
  });
}

/** The change was committed or thrown away at some time since, so what is uncommitted in that file now is another's. */
function wasSettled({ path, now, turn }: Credit, file: DirtyFile, own: Activity, all: readonly Activity[]): boolean {
  const looks = all.flatMap(({ journal, looks }) => (journal.worktree === own.journal.worktree ? looks : []));
  const later = looks.filter((look) => compareMoments(look, turn) >= 0 && !look.tree.changed_files_total);
  return file.committed === now || later.some(({ tree }) => !tree.changed_files.includes(path));
}
