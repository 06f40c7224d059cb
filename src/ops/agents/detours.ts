// Within one turn an agent may commit on a branch and leave it, or move to a worktree that it has just made. No hook
// sees either, so the next one pieces it together from the reflog of HEAD.
import { cleanTreeState, isObjectId } from "../../base/tree-state";
import { readHeadReflog, readHeadReflogAfter } from "../../git/reflog";
import { worktreeMadeAt } from "../../git/worktrees";
import { readSessions, type Session, type Sighting, type Stint } from "../../store/sessions";
import { addSpell } from "./stints";
import { branchLeftBy, sightingOnArrival } from "./switches";
import type { Visit } from "./visit";

/** A pull or a merge brings in the work of others. */
const OWN_COMMIT = /^(?:commit(?: \((?:initial|amend|cherry-pick)\))?|cherry-pick|revert|am):/;

/** Credits the open turn with its commits on the branches that it has left. Returns their stints. */
export function noteDetours({ workspace: { checkout }, moment }: Visit, session: Session): Stint[] {
  const last = session.stints.at(-1)?.spells.at(-1);
  const open = last?.open;
  if (!last || open?.head_log === undefined || (moment.head_log ?? 0) <= open.head_log) return [];
  const before = last.stop ?? last.from;
  const credited = new Set<Stint>();
  let head = before.snapshot.head;
  let base: string | undefined;
  for (const entry of readHeadReflogAfter(checkout, open.head_log)) {
    const left = branchLeftBy(entry);
    if (base !== undefined && left !== undefined && left !== checkout.branch && !isObjectId(left)) {
      const from = sightingOnArrival(base, open, before);
      const stint = Object.assign(stintOn(session, left, from), { seen: moment });
      delete stint.spells.at(-1)?.open;
      addSpell(stint, { from, stop: { ...moment, record: null, snapshot: cleanTreeState(head) } });
      credited.add(stint);
    }
    if (left !== undefined) base = undefined;
    else if (OWN_COMMIT.test(entry.message)) base ??= head;
    head = entry.commit;
  }
  return [...credited];
}

function stintOn({ stints }: Session, branch: string, start: Sighting): Stint {
  const stint = stints.find((known) => known.branch === branch) ?? { branch, start, seen: start, spells: [] };
  // The current one stays last.
  if (!stints.includes(stint)) stints.splice(-1, 0, stint);
  return stint;
}

/** The session of a conversation whose turn began in another worktree, if it did. */
export function followFromElsewhere({ workspace: { checkout, store }, identity }: Visit): Session | undefined {
  if (identity.id === "") return undefined;
  for (const { host, id, started_at, has_prompted, stints } of readSessions(store)) {
    const began = stints.at(-1)?.spells.at(-1)?.open;
    if (host !== identity.host || id !== identity.id || !began) continue;
    const session: Session = { ...identity, started_at, has_prompted, stints: [] };
    // An older worktree may hold anyone's changes.
    if ((worktreeMadeAt(checkout) ?? 0) < began.clock) return session;
    const { entries } = readHeadReflog(checkout);
    const head = (entries.findLast(branchLeftBy) ?? entries[0])?.commit ?? checkout.head;
    const open = { at: began.at, clock: began.clock, record: null };
    const start = { ...open, snapshot: cleanTreeState(head) };
    return { ...session, stints: [{ branch: checkout.branch, start, seen: open, spells: [{ from: start, open }] }] };
  }
  return undefined;
}
