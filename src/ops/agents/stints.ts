import type { TreeState } from "../../base/tree-state";
import { knownCommits } from "../../git/commits";
import type { Git } from "../../git/run";
import { isClosing, type StoredRecord } from "../../record/stored";
import { differencesBetween, type Differences } from "../../drift/between";
import { ACTIVITY_LIFETIME } from "../../store/activity-files";
import type { Moment, Session, SessionIdentity, Sighting, Spell, Stint } from "../../store/sessions";
import type { Visit } from "./visit";

const MAX_STINTS = 10;
const MAX_SPELLS = 8;

export function newSession(identity: SessionIdentity, now: number): Session {
  return { ...identity, started_at: now, stints: [] };
}

/** Makes the session's stint on the checked-out branch the current one, and begins one where there is none. */
export function enterBranch({ workspace, view, moment }: Visit, session: Session, begin: () => Sighting): Stint {
  const { branch } = workspace.checkout;
  const known =
    session.stints.find((stint) => stint.branch === branch) ??
    session.stints.findLast((stint) => view().lineage.names.includes(stint.branch));
  const stint: Stint = { ...(known ?? { start: begin(), spells: [] }), branch, seen: moment };
  const others = session.stints.filter((other) => other !== known);
  for (const other of others) delete other.spells.at(-1)?.open;
  session.stints = [...others, stint].slice(-MAX_STINTS);
  // A session that goes on is never swept.
  for (const each of session.stints) {
    if (each.message && moment.at - each.message.at > ACTIVITY_LIFETIME) delete each.message;
  }
  return stint;
}

/** The spell that goes on from `now`: a new one when the code or its newest record is not as the agent left it. */
export function spellFrom(stint: Stint, now: Sighting): Spell {
  const last = stint.spells.at(-1);
  if (last && isAsBefore(last.stop ?? last.from, now)) return last;
  return addSpell(stint, { from: now });
}

export function addSpell(stint: Stint, spell: Spell): Spell {
  stint.spells.push(spell);
  if (stint.spells.length > MAX_SPELLS) shed(stint.spells);
  return spell;
}

/** Drops a spell that changed nothing, or else joins the oldest two: better to list too much than to lose work. */
function shed(spells: Spell[]): void {
  const idle = spells.slice(0, -1).findIndex(({ from, stop = from, open }) => !open && isSameCode(from, stop));
  const [oldest, next] = spells;
  if (idle >= 0) spells.splice(idle, 1);
  else if (oldest && next) spells.splice(0, 2, { ...next, from: oldest.from });
}

/** Neither the code nor its newest record has changed. */
export function isAsBefore(before: Sighting, now: Sighting): boolean {
  return before.record === now.record && isSameCode(before, now);
}

function isSameCode(left: Sighting, right: Sighting): boolean {
  return JSON.stringify(left.snapshot) === JSON.stringify(right.snapshot);
}

export function hasStopped({ stints }: Session): boolean {
  return stints.some(({ spells }) => spells.some(({ stop }) => stop));
}

/** MAJORDOMUS_NOW may stand still. */
export function compareMoments(left: Moment, right: Moment): number {
  return left.at - right.at || left.clock - right.clock;
}

export function isLaterThan(record: StoredRecord | undefined, moment: Moment): record is StoredRecord {
  return record !== undefined && record.id !== moment.record && record.createdAt >= wholeSeconds(moment.at);
}

/** How `end` differs from the code at the later of `start` and the newest record. */
export function changedSince(git: Git, start: Sighting, record: StoredRecord | undefined, end: TreeState): Differences {
  if (!isLaterThan(record, start)) return differencesBetween(git, start.snapshot, end);
  const isLocal = record.origin === "written";
  if (isLocal && !isClosing(record)) return differencesBetween(git, record.header, end);
  // Another machine's record, or a `done --branch`, saw another working tree: it can cover a change, but not show one.
  const sinceStart = differencesBetween(git, start.snapshot, end);
  if (sinceStart.size === 0 || (!isLocal && knownCommits(git, [record.header.head]).size === 0)) return sinceStart;
  return new Map([...differencesBetween(git, record.header, end)].filter(([path]) => sinceStart.has(path)));
}

function wholeSeconds(time: number): number {
  return Math.floor(time / 1000) * 1000;
}
