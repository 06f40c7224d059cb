import { Failure } from "../../base/failure";
import { shorten } from "../../base/text";
import { MINUTE } from "../../base/time";
import { reminderText } from "../../briefing/notices";
import { takeSnapshot } from "../../git/snapshot";
import { DEFAULT_POLICY, type Policy } from "../../policy/policy";
import { differencesBetween } from "../../resolve/between";
import { maskLikelySecrets } from "../../secrets/likely";
import { takeClaim } from "../../store/claims";
import type { Store } from "../../store/layout";
import { loadPolicy } from "../../store/policy-file";
import { sessionKey, writeSession, type Session } from "../../store/sessions";
import { take } from "../branch-view";
import { baselineOf, enterBranch, newSession, startAfterSwitch } from "./stints";
import type { Visit } from "./visit";

export interface TurnEnd {
  /** The agent's last message, where the host sends it. */
  message: string | undefined;
  /** The host can give the agent another turn now. */
  canRemind: boolean;
  /** A stop hook asked for this turn; undefined when the host does not say. */
  isForced: boolean | undefined;
  /** A script reads the answer. */
  isUnattended: () => boolean;
}

const MAX_MESSAGE_BYTES = 1000;
/** A turn that ends this soon after a reminder is its answer, whatever the host says. */
const ANSWER_WINDOW = 5 * MINUTE;

/** Notes how the agent left the code and what it said. Returns a reminder to hand over, when one is due. */
export async function endTurn(visit: Visit, turn: TurnEnd): Promise<string | undefined> {
  const { workspace, moment, identity, attempt } = visit;
  const { world, checkout, store } = workspace;
  const policy = await loadCautiously(store);
  const session = visit.session ?? newSession(identity, moment.at);
  const isAnswer = isAnswerToReminder(session, turn, moment.at);

  const stop = { ...moment, snapshot: takeSnapshot(checkout) };
  const left = session.stints.at(-1);
  const stint = enterBranch(visit, session, () => (left ? startAfterSwitch(checkout, left) : stop));
  stint.stop = stop;
  const said = turn.message?.trim();
  if (!policy.keepLastMessage) for (const earlier of session.stints) delete earlier.message;
  else stint.message = said ? shorten(maskLikelySecrets(said), MAX_MESSAGE_BYTES) : undefined;
  writeSession(store, { ...session, in_turn: false, unanswered_reminder: undefined });

  const override = attempt(() => overridingMinutes(world.env.MAJORDOMUS_REMIND_AFTER));
  const wait = (override ?? policy.remindAfterMinutes) * MINUTE;
  const hasWaited = (since: number): boolean => moment.at - since >= wait;
  const hasUnrecordedChanges = (): boolean => {
    const [record] = take(visit.view().eligible(), 1);
    if (record && !hasWaited(record.createdAt)) return false;
    return differencesBetween(checkout.git, baselineOf(stint, record), stop.snapshot).size > 0;
  };
  const isDue =
    turn.canRemind &&
    !isAnswer &&
    wait > 0 &&
    hasWaited(session.started_at) &&
    hasUnrecordedChanges() &&
    (override !== undefined || !turn.isUnattended());
  // A reminder that cannot be stored is not given, or it would be given on every turn.
  if (!isDue || !takeClaim(store, `${sessionKey(identity)}.reminder`, { at: moment.at }, ({ at }) => hasWaited(at)))
    return undefined;
  writeSession(store, { ...session, in_turn: true, unanswered_reminder: moment.at });
  return reminderText(policy);
}

function isAnswerToReminder({ unanswered_reminder: reminded }: Session, { isForced }: TurnEnd, now: number): boolean {
  return isForced === true || (reminded !== undefined && (isForced === undefined || now - reminded < ANSWER_WINDOW));
}

/** A policy that cannot be read may be one that says to keep no text. */
async function loadCautiously(store: Store): Promise<Policy> {
  try {
    return await loadPolicy(store);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { ...DEFAULT_POLICY, keepLastMessage: false };
  }
}

function overridingMinutes(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^\d+(?:\.\d+)?$/.test(text)) return Number(text);
  throw new Failure("usage", `MAJORDOMUS_REMIND_AFTER is not a number of minutes: "${text}"`, {
    hint: "unset it, or give a number such as 30, or 0 for never",
  });
}
