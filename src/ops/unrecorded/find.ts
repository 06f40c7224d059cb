// Finds what conversations changed and left no record of.
import { creditsOf, joinChanges, predecessorsOf } from "../../activity/credit";
import { branchesOf, foldJournal, type Activity } from "../../activity/fold";
import { compareMoments, type Moment } from "../../activity/journal";
import { trimmed } from "../../activity/trim";
import { wordsOf, type Coverage } from "../../activity/words";
import type { UnrecordedWork, Words } from "../../activity/work";
import { compareText } from "../../base/text";
import { cleanTreeState, DETACHED, type TreeState } from "../../base/tree-state";
import { changesOf } from "../../drift/changes";
import { changesBetween } from "../../drift/turn-changes";
import { branchTip } from "../../git/branches";
import type { Checkout } from "../../git/checkout";
import { leadsTo } from "../../git/worktrees";
import { ADAPTERS } from "../../hosts/list";
import { ACTIVITY_LIFETIME } from "../../store/activity-files";
import { hasExpiredEvent, journalId, readActivities, worktreeKey, type Selection } from "../../store/journals";
import { isClosing } from "../../store/record";
import { lookingOnce, openWorkspace, type Workspace } from "../../store/workspace";
import { namesOf } from "../../threads/branch-life";
import type { Gathered } from "../threads/gather";
import { coversOf, isAfter, uncovered } from "./covers";
import { said } from "./keep";
import { arrivalOf, readCode, turnUntil, unseenEnd } from "./look";
import { workOf } from "./status";

/** Each may cost git calls. */
const MAX_EXAMINED = 20;

/** The conversations of all worktrees, the most recently seen first. What is too old counts as erased already. */
export function recentActivities({ store, world }: Workspace, selection?: Selection): Activity[] {
  const now = world.now();
  return readActivities(store, selection).flatMap((activity) => {
    const { journal, seen } = activity;
    if (now - seen.at > ACTIVITY_LIFETIME) return [];
    if (!hasExpiredEvent(journal, now)) return activity;
    return { ...foldJournal({ ...journal, events: trimmed(journal.events, now - ACTIVITY_LIFETIME) }), journal };
  });
}

/** How many files a conversation has changed on this branch since its last note, which it wrote at `notedAt`. */
export function ownChanges(gathered: Gathered, own: Activity): { count: number; notedAt?: number } {
  const { checkout } = gathered;
  const isOther = ({ key, journal }: Activity): boolean => key !== own.key || journal.worktree !== own.journal.worktree;
  // One that was last seen before it began can neither share its changes nor have taken them over.
  const since = Math.min(own.began.at, own.began.clock) - 2000;
  const all = [own, ...recentActivities(gathered, { since, known: own }).filter(isOther)];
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
  all: readonly Activity[] = recentActivities(gathered),
): UnrecordedWork[] {
  if (all.length === 0) return [];
  const names = namesOf(gathered.lives.of(branch));
  const here = branch === gathered.checkout.branch ? worktreeKey(gathered.checkout) : undefined;
  const isOfBranch = (each: Activity): boolean =>
    each.journal.worktree === here ||
    (branch !== DETACHED && (each.looks.length === 0 || branchesOf(each).some((name) => names.includes(name))));
  const mayHaveWork = ({ atWork, ending, tools, turns, earlierTurns }: Activity): boolean =>
    atWork !== "no" || ending === "limit" || tools.length + turns.length + earlierTurns.length > 0;
  const checkouts = new Map<string, Checkout | undefined>([[worktreeKey(gathered.checkout), gathered.checkout]]);
  const checkoutOf = ({ journal: { worktree, root } }: Activity): Checkout | undefined =>
    (checkouts.has(worktree) ? checkouts : checkouts.set(worktree, openCheckout(gathered, root))).get(worktree);
  const examined = all
    .filter((each) => isOfBranch(each) && mayHaveWork(each))
    .slice(0, MAX_EXAMINED)
    .map((own) => withAllTurns(gathered, branch, checkoutOf(own), own, all));
  const everyone = [...examined, ...all.filter(({ journal }) => !examined.some((each) => each.journal === journal))];

  const found = examined.flatMap((own) => {
    const work = workOf(gathered, branch, checkoutOf(own), own, everyone);
    return work ? [{ own, earlier: predecessorsOf(own, everyone), ...work }] : [];
  });
  const open = found.filter(({ status }) => status === "open");
  return found.flatMap(({ own, earlier, changes, status, hasRecord }) => {
    if (open.some((other) => other.earlier.includes(own))) return [];
    const inherited = open.filter((other) => status === "open" && earlier.includes(other.own)).reverse();
    const joined = joinChanges([...inherited.flatMap((other) => other.changes), ...changes]);
    const versions = new Map(joined.map((change) => [change.path, { ...change, isUndone: false, isUncertain: false }]));
    const files = changesOf(versions).map((file) => ({ ...file, isUnsure: !!versions.get(file.path)?.isUnsure }));
    return {
      ...wordsOf(own, earlier, everyone, coverage(gathered, branch, [...earlier, own], everyone)),
      ...whoseWork(own, earlier),
      ...{ status, hasRecord, branch, root: checkoutOf(own)?.root },
      files: files.sort((left, right) => compareText(left.path, right.path)),
    };
  });
}

/** Work that is known only from what a conversation said, with no look at the code around its turns. */
export function saidWork(own: Activity, words: Words, { root, branch }: Checkout): UnrecordedWork {
  return { ...words, ...whoseWork(own, []), branch, root, files: [], status: "open", hasRecord: false };
}

function whoseWork(
  own: Activity,
  earlier: readonly Activity[],
): Pick<UnrecordedWork, "id" | "conversation" | "conversations" | "seen" | "ending"> {
  const { journal, seen, ending } = own;
  const conversations = [own, ...earlier].map(({ key }) => key);
  return { id: journalId(journal), conversation: { host: journal.host, id: journal.id }, conversations, seen, ending };
}

/** The unrecorded work of every branch and worktree, the most recently seen first. */
export function listUnrecordedWork(gathered: Gathered): UnrecordedWork[] {
  const all = recentActivities(gathered);
  const branches = new Set([gathered.checkout.branch, ...all.flatMap((each) => branchesOf(each, -1))]);
  const works = [...branches].flatMap((branch) => findUnrecordedWork(gathered, branch, all));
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
    return later.some(({ record }) => isClosing(record)) ? "done" : later.length > 0 ? "noted" : undefined;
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
  const now = { at: gathered.world.now(), clock: Date.now() };
  const tip = (): TreeState => cleanTreeState(branchTip(gathered.checkout.git, from.branch) ?? from.tree.head);
  const to = checkout
    ? (next ?? { ...now, ...readCode(checkout) })
    : { ...(next ?? now), branch: from.branch, tree: next?.tree ?? tip(), reflogSize: undefined };
  // An agent goes on after its own note, which need not name it. Another host's shows that it had stopped.
  const isOver = coversOf(gathered, branch, own, all).some(
    ({ record }) => isAfter(record, seen) && record.header.agent?.includes(journal.host) === false,
  );
  const end = unseenEnd(own, ADAPTERS[journal.host]);
  // It may have gone on to another worktree.
  const endedAt = later.find(({ other }) => other.key === own.key)?.look.clock ?? end?.clock;
  const since = checkout ? from : { ...from, tree: cleanTreeState(from.tree.head) };
  const open = isOver ? undefined : turnUntil(checkout ?? gathered.checkout, own, since, to, { endedAt });
  const [message] = own.settings?.keepsText ? said("message", end?.message) : [];
  return {
    ...own,
    turns: open ? [...turns, open] : turns,
    ending: end?.ending ?? (open && own.ending === "done" ? undefined : own.ending),
    message: message?.kind === "message" ? { ...seen, ...message } : own.message,
  };
}
