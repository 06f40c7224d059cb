import { readTreeState } from "../../git/tree-state";
import { writeSession } from "../../store/sessions";
import { enterBranch, newSession, spellFrom } from "./stints";
import type { Visit } from "./visit";

/** Notes that the agent is at work: what changes from here on is its doing, and what changed since its last turn is not. */
export function beginTurn(visit: Visit): { isBriefingOwed: boolean } {
  const { workspace, moment, identity, attempt } = visit;
  const session = visit.session ?? newSession(identity, moment.at);
  attempt(() => {
    const now = { ...moment, snapshot: readTreeState(workspace.checkout) };
    const stint = enterBranch(visit, session, () => now);
    // A turn was only supposed to be open, for want of this hook.
    if (!session.has_prompted) delete stint.spells.at(-1)?.open;
    spellFrom(stint, now).open = moment;
    writeSession(workspace.store, { ...session, has_prompted: true, briefing_owed: undefined });
  });
  return { isBriefingOwed: session.briefing_owed === true };
}
