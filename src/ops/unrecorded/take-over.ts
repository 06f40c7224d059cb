import { compareMoments } from "../../activity/journal";
import type { UnrecordedWork } from "../../activity/work";
import { callerKey, type Caller } from "../../base/conversation";
import { appendEvents, hasJournalWithId, readJournal, worktreeKey } from "../../store/journals";
import type { Workspace } from "../../store/workspace";
import type { Gathered } from "../threads/gather";
import type { Here } from "../threads/situation";
import { findUnrecordedWork, listUnrecordedWork, recentActivities } from "./find";
import { boundedId } from "./keep";
import { notRemembered } from "./not-remembered";

/** The work that an ID names, on any branch. */
export function findWork(gathered: Gathered, reference: string | undefined): UnrecordedWork | undefined {
  if (reference === undefined || !hasJournalWithId(gathered.store, reference)) return undefined;
  return listUnrecordedWork(gathered).find(({ id }) => id === reference);
}

/** From now on the caller's notes cover these. A writer with no conversation covers them anyway. */
export function takeOver(
  { world, store, checkout }: Workspace,
  { conversation }: Caller,
  works: readonly UnrecordedWork[],
): void {
  if (!conversation || works.length === 0) return;
  try {
    const name = { host: conversation.host, id: boundedId(conversation.id), worktree: worktreeKey(checkout) };
    const keys = works.flatMap(({ conversations }) => conversations);
    appendEvents(store, readJournal(store, name), [
      { kind: "continued", works: keys, at: world.now(), clock: Date.now() },
    ]);
  } catch (error) {
    for (const { id } of works) world.warn(notRemembered(id, error));
  }
}

/**
 * What a `done` ends. A conversation's ends its own. With no work of its own it ends what its briefing led with, or
 * would lead with, unless that has been worked on since.
 */
export function workToEnd(gathered: Gathered, here: Here, isWholeBranch: boolean): UnrecordedWork[] {
  const all = recentActivities(gathered);
  const works = findUnrecordedWork(gathered, here.branch, all).filter(({ status }) => status !== "gone");
  const key = callerKey(here.caller);
  if (isWholeBranch || key === undefined) return isWholeBranch ? works : [];
  const self = all.find((each) => each.key === key);
  const taken = self?.continued.flatMap((event) => event.works) ?? [];
  const own = works.filter(({ conversations: [first = ""] }) => first === key || taken.includes(first));
  if (own.length > 0 || here.lastWritten || here.continued.some(({ conversation }) => conversation === key)) return own;
  const briefed = self?.briefings.at(-1);
  const led = works.find(
    ({ status, conversations: [first = ""] }) => status === "open" && (briefed?.works.includes(first) ?? true),
  );
  return led && (!briefed || compareMoments(led.seen, briefed) < 0) ? [led] : [];
}
