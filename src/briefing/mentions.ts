import { counted, shellQuote, shorten } from "../base/text";
import { describeAge } from "../base/time";
import { DETACHED } from "../base/tree-state";
import { suffixOfId } from "../store/record";
import { showCommand, type Fact } from "./facts";

/** Another record that the briefing names in one line. */
export interface Mention {
  id: string;
  createdAt: number;
  /** Masked. */
  objective: string;
  /** Who is at work on it, in words. */
  atWork?: string;
  teammate?: string;
  isFinished?: boolean;
}

export interface Mentions {
  otherThreads: Mention[];
  /** Those that ended along with the one that it leads with. */
  endedToo: Mention[];
  /** Open threads beyond those. */
  more: number;
  /** The Objectives that this thread had before. */
  replaced: Mention[];
  quiet: number;
  teammate: Mention | undefined;
  /** An open note of elsewhere that may be about the same work. */
  related: { branch: string; id: string; isParent: boolean } | undefined;
}

const MAX_HEADLINE_BYTES = 120;

export function mentionFacts(
  { otherThreads, endedToo, replaced, more, quiet, teammate, related }: Mentions,
  now: number,
): Fact[] {
  const line = ({ id, createdAt, objective, atWork, isFinished }: Mention): string => {
    const about = [describeAge(createdAt, now), isFinished ? "finished" : atWork].filter(Boolean).join(", ");
    return `${id} (${about}), in its words: ${JSON.stringify(shorten(objective, MAX_HEADLINE_BYTES))}`;
  };
  const facts = [...otherThreads, ...replaced].map((mention): Fact => ["Other work on this branch", line(mention)]);
  if (otherThreads.length > 0) facts.push(["To take one up instead", "majordomus continue ID"]);
  facts.unshift(...endedToo.map((mention): Fact => ["Finished with it", line(mention)]));
  if (more > 0)
    facts.unshift(["More", `${counted(more, "other open thread")} not named here; \`majordomus board\` lists them`]);
  if (quiet > 0) facts.unshift(["Quiet", `${counted(quiet, "older thread")}; \`majordomus board --all\` lists them`]);
  if (teammate) facts.push(["Teammate's note", `by ${teammate.teammate ?? ""}, ${line(teammate)}`]);
  if (teammate && !teammate.isFinished)
    facts.push(["To take it over", `majordomus continue ${shellQuote(suffixOfId(teammate.id))}`]);
  if (related) {
    const { branch, id, isParent } = related;
    const has = `has the open note ${id}; if this is the same work, read it: ${showCommand(id)}`;
    if (isParent) facts.push(["Parent branch", `this branch was made from ${branch}, which ${has}`]);
    else facts.push(["Related", `${branch === DETACHED ? "a detached HEAD" : `branch ${branch}`} ${has}`]);
  }
  return facts;
}
