import { takeSnapshot } from "../../git/snapshot";
import { writeSession } from "../../store/sessions";
import { enterBranch, newSession } from "./stints";
import type { Visit } from "./visit";

/** Notes that the agent is at work: should this turn never end, what changes from here on is its doing. */
export function beginTurn(visit: Visit): { isBriefingOwed: boolean } {
  const { workspace, moment, identity, attempt } = visit;
  const session = visit.session ?? newSession(identity, moment.at);
  attempt(() => {
    enterBranch(visit, session, () => ({ ...moment, snapshot: takeSnapshot(workspace.checkout) }));
    writeSession(workspace.store, { ...session, in_turn: true, briefing_owed: undefined });
  });
  return { isBriefingOwed: session.briefing_owed === true };
}
