import { Failure } from "../../base/failure";
import { shorten } from "../../base/text";
import { MINUTE } from "../../base/time";
import { reminderText } from "../../briefing/notices";
import { readTreeState } from "../../git/tree-state";
import { DEFAULT_POLICY, type Policy } from "../../policy/policy";
import { maskLikelySecrets } from "../../secrets/likely";
import { takeClaim, type Claim } from "../../store/claims";
import type { Store } from "../../store/layout";
import { loadPolicy } from "../../store/policy-file";
import { sessionKey, writeSession, type Session, type Sighting, type Spell, type Stint } from "../../store/sessions";
import { take } from "../branch-view";
import { followFromElsewhere, noteDetours } from "./detours";
import { changedSince, enterBranch, isAsBefore, newSession, spellFrom } from "./stints";
import { findArrival, readSwitches, sightingOnArrival } from "./switches";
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
/** A stop this soon after a reminder is its answer or a second hook file, whatever the host says. */
const ANSWER_WINDOW = MINUTE / 2;
/** A host that denies that any turn answers a reminder is believed only so long. */
const MAX_REMINDERS_IN_A_ROW = 3;

/** Notes how the agent left the code and what it said. Returns a reminder to hand over, when one is due. */
export async function endTurn(visit: Visit, turn: TurnEnd): Promise<string | undefined> {
  const { workspace, moment, identity, attempt } = visit;
  const { world, checkout, store } = workspace;
  const policy = await loadCautiously(store);
  const session = visit.session ?? attempt(() => followFromElsewhere(visit)) ?? newSession(identity, moment.at);
  const { reminded } = session;
  const isEcho = reminded !== undefined && turn.isForced === false && moment.at - reminded.at < ANSWER_WINDOW;
  const isAnswer = isEcho || (turn.isForced ?? reminded !== undefined);

  const stop = { ...moment, snapshot: readTreeState(checkout) };
  const { stint, spell, detours } = noteStop(visit, session, stop);
  // Without a prompt hook, the next turn may begin at any time.
  if (session.has_prompted && !isEcho) delete spell.open;
  else spell.open = moment;
  const said = turn.message?.trim();
  if (!policy.keepLastMessage) for (const earlier of session.stints) delete earlier.message;
  else if (said) {
    const message = { ...moment, text: shorten(maskLikelySecrets(said), MAX_MESSAGE_BYTES) };
    for (const each of [stint, ...detours]) each.message = message;
  }
  if (isAnswer && !isEcho) session.answered_at = moment.at;
  writeSession(store, { ...session, reminded: isEcho ? reminded : undefined });

  const override = attempt(() => overridingMinutes(world.env.MAJORDOMUS_REMIND_AFTER));
  const wait = (override ?? policy.remindAfterMinutes) * MINUTE;
  const hasWaited = (since: number): boolean => moment.at - since >= wait;
  const hasUnrecordedChanges = (): boolean => {
    // An agent that only reads is spared the opening of a record on every turn.
    if (isAsBefore(stint.start, stop)) return false;
    const [record] = take(visit.view().eligible(), 1);
    if (record && !hasWaited(record.createdAt)) return false;
    return changedSince(checkout.git, stint.start, record, stop.snapshot).size > 0;
  };
  const isDue =
    turn.canRemind &&
    !isAnswer &&
    wait > 0 &&
    hasWaited(session.started_at) &&
    hasUnrecordedChanges() &&
    (override !== undefined || !turn.isUnattended());
  // A second hook file may have read the session before the first stored its reminder, however short the wait is.
  const isSpent = ({ at }: Claim): boolean =>
    hasWaited(at) && (moment.at - at >= ANSWER_WINDOW || (session.answered_at ?? 0) >= at);
  // A reminder that cannot be stored is not given, or it would be given on every turn.
  if (!isDue || !takeClaim(store, `${sessionKey(identity)}.reminder`, { at: moment.at }, isSpent)) return undefined;
  const times = (reminded?.times ?? 0) + 1;
  // After the claim, so that a second hook file keeps silent too.
  if (times > MAX_REMINDERS_IN_A_ROW) return undefined;
  spell.open = moment;
  writeSession(store, { ...session, reminded: { at: moment.at, times } });
  return reminderText(policy);
}

function noteStop(visit: Visit, session: Session, stop: Sighting): { stint: Stint; spell: Spell; detours: Stint[] } {
  const { checkout } = visit.workspace;
  const left = session.stints.at(-1);
  const leftSpell = left?.spells.at(-1);
  const detours = visit.attempt(() => noteDetours(visit, session)) ?? [];
  let head: string | undefined;
  const arrived = (from: Stint, before: Sighting): Sighting => {
    head ??= findArrival(readSwitches(checkout), visit.view().lineage.names, from.seen)?.commit ?? checkout.head;
    return sightingOnArrival(head, from.seen, before);
  };
  const stint = enterBranch(visit, session, () => (left ? arrived(left, left.start) : stop));
  const spell =
    left && session.stints.includes(left)
      ? spellFrom(stint, arrived(left, leftSpell?.from ?? left.start))
      : (stint.spells.at(-1) ?? spellFrom(stint, stint.start));
  spell.stop = stop;
  return { stint, spell, detours };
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
