// Finds what conversations changed and left no record of.
import { creditsOf, joinChanges, predecessorsOf, type Credit } from "../../activity/credit";
import { foldJournal, type Activity } from "../../activity/fold";
import { compareMoments, type Moment } from "../../activity/journal";
import type { UnrecordedWork, Words } from "../../activity/work";
import { wordsOf, type Coverage } from "../../activity/words";
import { compareText } from "../../base/text";
import { cleanTreeState, DETACHED, UNHASHED } from "../../base/tree-state";
import { changesOf } from "../../drift/changes";
import { changesBetween, versionsIn } from "../../drift/turn-changes";
import { branchTip } from "../../git/branches";
import type { Checkout } from "../../git/checkout";
import { leadsTo } from "../../git/git-link";
import { readDirtyFiles } from "../../git/status";
import { ACTIVITY_LIFETIME } from "../../store/activity-files";
import { journalId, readJournals, worktreeKey } from "../../store/journals";
import { namesOf } from "../../threads/branch-life";
import { isEntryOfBranch, type Gathered } from "../threads/gather";
import { openWorkspace, type Workspace } from "../workspace";
import { coversOf, isAfter, uncovered } from "./covers";
import { lookingOnce } from "../looking-once";
import { said } from "./keep";
import { arrivalOf, readCode, turnUntil, unseenEnd } from "./look";

/** Each may cost git calls. */
const MAX_EXAMINED = 20;

/** The conversations of all worktrees, the most recently seen first. */
export function readActivities({ store, world }: Workspace): Activity[] {
  const now = { at: world.now(), clock: Date.now() };
  return readJournals(store)
    .map((journal) => foldJournal(journal, now))
    .filter(({ seen }) => now.at - seen.at <= ACTIVITY_LIFETIME)
    .sort((left, right) => compareMoments(right.seen, left.seen));
}

/** How many files a conversation has changed on this branch since its last note, which it wrote at `notedAt`. */
export function ownChanges(gathered: Gathered, own: Activity): { count: number; notedAt?: number } {
  const { checkout } = gathered;
  const all = [
    own,
    ...readActivities(gathered).filter(
      ({ journal }) => journalId(journal) !== journalId(own.journal) || journal.host !== own.journal.host,
    ),
  ];
  own.turns.unshift(...earlierTurns(checkout, own));
  const names = namesOf(gathered.lives.of(checkout.branch));
  const covers = coversOf(gathered, checkout.branch, own, all);
  const dirty = own.looks.at(-1)?.tree.changed_files ?? [];
  const credits = creditsOf(own, all).filter(({ branch, path }) => names.includes(branch) || dirty.includes(path));
  return { count: joinChanges(uncovered(checkout, credits, covers)).length, notedAt: covers[0]?.record.createdAt };
}

/** On one branch, the most recently seen first. Work that another conversation took over is part of that one's. */
export function findUnrecordedWork(
  gathered: Gathered,
  branch: string,
  all: readonly Activity[] = readActivities(gathered),
): UnrecordedWork[] {
  if (all.length === 0) return [];
  const names = namesOf(gathered.lives.of(branch));
  const here = branch === gathered.checkout.branch ? worktreeKey(gathered.checkout) : undefined;
  const isOfBranch = ({ looks, turns, journal }: Activity): boolean =>
    journal.worktree === here ||
    (branch !== DETACHED &&
      (looks.length === 0 ||
        [...looks, ...turns.flatMap(({ changes }) => changes)].some((each) => names.includes(each.branch))));
  const checkouts = new Map<string, Checkout | undefined>([[worktreeKey(gathered.checkout), gathered.checkout]]);
  const examined = all
    .filter(
      (each) =>
        isOfBranch(each) &&
        (each.atWork !== "no" ||
          each.ending === "limit" ||
          each.tools.length + each.turns.length + each.earlierTurns.length > 0),
    )
    .slice(0, MAX_EXAMINED)
    .map((activity) => {
      const { worktree, root } = activity.journal;
      if (!checkouts.has(worktree)) checkouts.set(worktree, openCheckout(gathered, root));
      return withAllTurns(gathered, branch, checkouts.get(worktree), activity, all);
    });
  const everyone = [...examined, ...all.filter(({ journal }) => !examined.some((each) => each.journal === journal))];

  const found = examined.flatMap((own) => {
    const checkout = checkouts.get(own.journal.worktree);
    const work = workOf(gathered, branch, checkout, own, everyone);
    return work ? [{ own, ...work }] : [];
  });
  return found.flatMap(({ own, changes, ...work }) => {
    if (found.some((other) => other.status === "open" && predecessorsOf(other.own, everyone).includes(own))) return [];
    const earlier = predecessorsOf(own, everyone);
    const inherited = found.filter(
      (other) => other.status === "open" && work.status === "open" && earlier.includes(other.own),
    );
    const joined = joinChanges([...inherited.reverse().flatMap((other) => other.changes), ...changes]);
    const versions = new Map(joined.map((change) => [change.path, { ...change, isUndone: false, isUncertain: false }]));
    const files = changesOf(versions).map((file) => ({
      ...file,
      isUnsure: versions.get(file.path)?.isUnsure === true,
    }));
    const words = wordsOf(own, earlier, everyone, coverage(gathered, branch, [...earlier, own], everyone));
    return {
      ...work,
      ...words,
      id: journalId(own.journal),
      conversations: [own, ...earlier].map(({ key }) => key),
      conversation: { host: own.journal.host, id: own.journal.id },
      branch,
      root: checkouts.get(own.journal.worktree)?.root,
      seen: own.seen,
      ending: own.ending,
      files: files.sort((left, right) => compareText(left.path, right.path)),
    };
  });
}

/** The unrecorded work of every branch and worktree, the most recently seen first. */
export function listUnrecordedWork(gathered: Gathered): UnrecordedWork[] {
  const all = readActivities(gathered);
  const branches = all
    .flatMap(({ looks, turns }) => [...looks.slice(-1), ...turns.flatMap(({ changes }) => changes)])
    .map(({ branch }) => branch);
  const works = [...new Set([gathered.checkout.branch, ...branches])].flatMap((branch) =>
    findUnrecordedWork(gathered, branch, all),
  );
  return works.sort((left, right) => compareMoments(right.seen, left.seen));
}

/** What a conversation was asked, and those that it took over from. */
export function ownWords(gathered: Gathered, own: Activity, all: readonly Activity[]): Words {
  const earlier = predecessorsOf(own, all);
  return wordsOf(own, earlier, all, coverage(gathered, gathered.checkout.branch, [...earlier, own], all));
}

function coverage(gathered: Gathered, branch: string, line: readonly Activity[], all: readonly Activity[]): Coverage {
  const covers = line.flatMap((each) => coversOf(gathered, branch, each, all)).filter(({ seesAll }) => seesAll);
  return (moment) => {
    const later = covers.filter(({ record }) => isAfter(record, moment));
    return later.some(({ isClosing }) => isClosing) ? "done" : later.length > 0 ? "noted" : undefined;
  };
}

function openCheckout({ world, checkout }: Workspace, root: string | undefined): Checkout | undefined {
  if (root === undefined || !leadsTo(root, checkout.commonDir)) return undefined;
  return lookingOnce(openWorkspace({ ...world, cwd: root })).checkout;
}

function earlierTurns(checkout: Checkout, { earlierTurns: turns }: Activity): Activity["turns"] {
  return turns.map(({ from, to, ...bounds }) => ({ ...bounds, changes: changesBetween(checkout, from, to) }));
}

/** With the turn that no hook has ended. That is over when another conversation next looks at the code, or else now. */
function withAllTurns(
  gathered: Gathered,
  branch: string,
  checkout: Checkout | undefined,
  own: Activity,
  all: readonly Activity[],
): Activity {
  const { journal, seen } = own;
  const turns = [...earlierTurns(gathered.checkout, own), ...own.turns];
  const from = own.looks.at(-1) ?? (checkout && arrivalOf(checkout, own, all));
  const isNamedLate = own.tools.some(({ since }) => since === from);
  if (!from || (own.atWork === "no" && own.looks.length > 0 && !isNamedLate)) return { ...own, turns };

  const isLater = (look: Moment): boolean => compareMoments(look, seen) > 0;
  const later = all
    .flatMap((other) => other.looks.filter(isLater).map((look) => ({ look, other })))
    .sort((left, right) => compareMoments(left.look, right.look));
  const next = later.find(
    ({ other, look }) => other.journal.worktree === journal.worktree || (!checkout && look.branch === from.branch),
  )?.look;
  const tip = (): ReturnType<typeof cleanTreeState> =>
    cleanTreeState(branchTip(gathered.checkout.git, from.branch) ?? from.tree.head);
  const now = { at: gathered.world.now(), clock: Date.now() };
  const to = checkout
    ? (next ?? { ...now, ...readCode(checkout) })
    : { ...(next ?? now), branch: from.branch, tree: next?.tree ?? tip(), reflogSize: 0 };
  // An agent goes on after its own note, which need not name it. Another host's shows that it had stopped.
  const isOver = coversOf(gathered, branch, own, all).some(
    ({ record }) => isAfter(record, seen) && record.header.agent?.includes(journal.host) === false,
  );
  const leftAt = later.find(({ other }) => other.key === own.key)?.look.clock;
  const since = checkout ? from : { ...from, tree: cleanTreeState(from.tree.head) };
  const open = isOver ? undefined : turnUntil(checkout ?? gathered.checkout, own, since, to, { leftAt });
  const end = unseenEnd(own);
  const [message] = own.settings?.keepsText ? said("message", end?.message) : [];
  return {
    ...own,
    turns: open ? [...turns, open] : turns,
    ending: end?.ending ?? (open && own.ending === "done" ? undefined : own.ending),
    message: message?.kind === "message" ? { ...seen, ...message } : own.message,
  };
}

function workOf(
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
  const dirty = (): ReadonlyMap<string, unknown> => (isOut ? readDirtyFiles(checkout.git, "--no-renames") : new Map());
  // Git takes uncommitted files along to another branch.
  const mayHaveCome = ({ isCommitted, path, turn }: Credit): boolean =>
    isOut && !isCommitted && (dirty().has(path) || (own.ending !== "done" && madeAt > turn.clock - 1000));
  const credits = creditsOf(own, all).filter((credit) => isOwn(credit) || mayHaveCome(credit));
  const isSuperseded = all.some(
    (other) =>
      other.key !== own.key &&
      other.turns.some(
        (turn) => compareMoments(turn, own.seen) > 0 && turn.changes.some(({ branch }) => names.includes(branch)),
      ),
  );
  const isFinished = own.ending === "done";
  const dirtyFiles = credits.length > 0 ? dirty() : new Map();
  const isDirty = (credit: Credit): boolean => (isOut ? dirtyFiles.has(credit.path) : false);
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
    const isOpen =
      own.ending === "limit" &&
      asked &&
      isHere &&
      !isSuperseded &&
      !covers.some(({ record }) => isAfter(record, asked));
    return isOpen ? { status: "unbegun", hasRecord, changes } : undefined;
  }

  const tip = isOut ? checkout.head : branchTip(git, branch);
  if (tip === undefined) return undefined;
  const tree = isOut && changes.some(isDirty) ? readCode(checkout).tree : cleanTreeState(tip);
  const versions = versionsIn(
    git,
    tree,
    changes.map(({ path }) => path),
  );
  const present = changes.filter((change) => {
    const version = versions.get(change.path);
    if (isDirty(change)) return version !== change.then || version === UNHASHED;
    return isOwn(change) ? version !== change.then : version === change.now;
  });
  if (present.length > 0)
    return { status: isFinished && !present.some(isDirty) ? "committed" : "open", hasRecord, changes: present };
  const lost = changes.filter((change) => isOwn(change) && !change.isCommitted);
  return lost.length > 0 && !isSuperseded && (isOut || !checkout)
    ? { status: "gone", hasRecord, changes: lost }
    : undefined;
}
