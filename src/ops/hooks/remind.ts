import { ANSWER_WINDOW, type Activity } from "../../activity/fold";
import { reminderText } from "../../briefing/notices";
import { takeClaim, type Claim } from "../../store/claims";
import { journalKey } from "../../store/journals";
import { threadFor } from "../../threads/choose";
import { shortId } from "../threads/find";
import { gatherThreads } from "../threads/gather";
import { situationOf } from "../threads/situation";
import type { HookRun } from "./run";
import { ownChanges } from "../unrecorded/find";

/** A host that denies that any turn answers a reminder is believed only so long. */
const MAX_REMINDERS_IN_A_ROW = 3;

/** The reminder, unless a note covers the conversation's changes, or it has had one within the wait. */
export function remind(run: HookRun, activity: Activity, hasWaited: (since: number) => boolean): string | undefined {
  const { workspace, policy, moment, before } = run;
  const gathered = gatherThreads(workspace);
  const { count, notedAt } = ownChanges(gathered, activity);
  if (count === 0 || !hasWaited(notedAt ?? 0)) return undefined;

  // A second hook file may have read the journal before the first stored its reminder, however short the wait is.
  const isSpent = ({ at }: Claim): boolean =>
    hasWaited(at) && (moment.at - at >= ANSWER_WINDOW || (activity.answeredAt ?? 0) >= at);
  // A reminder that cannot be stored is not given, or it would be given on every turn.
  if (!takeClaim(workspace.store, `${journalKey(activity.journal)}.reminder`, { at: moment.at }, isSpent))
    return undefined;
  const times = (before.reminded?.times ?? 0) + 1;
  // After the claim, so that a second hook file keeps silent too.
  if (times > MAX_REMINDERS_IN_A_ROW) return undefined;
  run.record([{ kind: "reminded", times }]);
  const here = situationOf(gathered, { host: run.host, conversation: activity.journal }, policy);
  const thread = threadFor(here);
  return reminderText(policy, thread && here.statusOf(thread) === "open" ? shortId(thread) : undefined);
}
