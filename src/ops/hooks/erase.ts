import type { Activity } from "../../activity/fold";
import { keepsOf, withoutForbidden } from "../../activity/trim";
import { DEFAULT_POLICY } from "../../policy/policy";
import { sweepActivity } from "../../store/activity-files";
import { hasExpiredEvent, rewriteJournal, trimJournal } from "../../store/journals";
import type { HookRun } from "./run";

/** Erases what is too old, and what was kept before an opt-out. Git's switch is the repository's, a policy its worktree's. */
export function eraseWhatIsDue(
  { workspace: { store }, chosen, before, moment }: HookRun,
  all: readonly Activity[],
): void {
  for (const { journal } of all) {
    const policy = journal.worktree === before.journal.worktree ? chosen.policy : DEFAULT_POLICY;
    const events = withoutForbidden(journal.events, keepsOf(policy, chosen.off));
    if (hasExpiredEvent(journal, moment.at)) trimJournal(store, { ...journal, events }, moment.at);
    else if (journal.events.some((event, index) => event !== events[index]))
      rewriteJournal(store, { ...journal, events });
  }
  sweepActivity(store, moment.at);
}
