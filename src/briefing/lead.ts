import type { Briefing } from "../base/results";
import { byteLength } from "../base/text";
import { composeBriefing, MIN_BUDGET, type BriefingMaterial } from "./compose";
import type { Fact } from "./facts";

/** What the hooks add to a briefing. */
export interface Lead {
  /** What stands before the note, in at most that many bytes. */
  text: (budget: number) => string;
  /** What gets one line. */
  notices: Fact[];
  /** Who is at work on a thread, by the id of its newest record. */
  atWork: Map<string, string>;
}

export function composeWithLead(material: BriefingMaterial, lead: Lead, budget: number): Briefing {
  const share = material.resolution.handover ? 0.55 : 0.8;
  const room = Math.min(Math.floor(budget * share), budget - MIN_BUDGET);
  const text = lead.text(room);
  const otherThreads = material.mentions.otherThreads.map((mention) => ({
    ...mention,
    atWork: lead.atWork.get(mention.id),
  }));
  const rest = composeBriefing(
    { ...material, mentions: { ...material.mentions, otherThreads }, notices: lead.notices },
    // What `continue` takes up is printed whole, on top of the budget.
    byteLength(text) > room ? budget : budget - byteLength(text),
  );
  return { ...rest, briefing: text + rest.briefing };
}
