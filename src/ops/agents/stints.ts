import { DETACHED, type Snapshot } from "../../base/snapshot";
import type { Checkout } from "../../git/checkout";
import { readBranchReflog } from "../../git/reflog";
import type { HeldRecord } from "../../record/held";
import type { Moment, Session, SessionIdentity, Sighting, Stint } from "../../store/sessions";
import type { Visit } from "./visit";

const MAX_STINTS = 10;

export function newSession(identity: SessionIdentity, now: number): Session {
  return { ...identity, started_at: now, in_turn: true, stints: [] };
}

/** Makes the session's stint on the checked-out branch the current one, and begins one where there is none. */
export function enterBranch({ workspace, view, moment }: Visit, session: Session, begin: () => Sighting): Stint {
  const { branch } = workspace.checkout;
  const known =
    session.stints.find((stint) => stint.branch === branch) ??
    session.stints.findLast((stint) => view().lineage.names.includes(stint.branch));
  const stint: Stint = { ...(known ?? { start: begin() }), branch, seen: moment };
  session.stints = [...session.stints.filter((other) => other !== known), stint].slice(-MAX_STINTS);
  return stint;
}

/** Where the checked-out branch stood before an agent, having switched to it within a turn, could change it. */
export function startAfterSwitch(checkout: Checkout, left: Stint): Sighting {
  const { entries } = checkout.branch === DETACHED ? { entries: [] } : readBranchReflog(checkout, checkout.branch);
  const entry = entries.findLast(({ time }) => time < wholeSeconds(left.seen.at)) ?? entries[0];
  // Git takes uncommitted changes along, and those from before the agent are not its own.
  const snapshot = { ...left.start.snapshot, head: entry?.commit ?? checkout.head };
  return { at: left.seen.at, record: null, snapshot };
}

export function isLaterThan(record: HeldRecord | undefined, moment: Moment): record is HeldRecord {
  return record !== undefined && record.id !== moment.record && record.createdAt >= wholeSeconds(moment.at);
}

/** The code at the later of the agent's start and the newest record. Another machine's record says nothing of ours. */
export function baselineOf({ start }: Stint, record: HeldRecord | undefined): Snapshot {
  return isLaterThan(record, start) && record.origin === "written" ? record.header : start.snapshot;
}

export function wholeSeconds(time: number): number {
  return Math.floor(time / 1000) * 1000;
}
