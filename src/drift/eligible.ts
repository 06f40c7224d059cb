import { DETACHED, NO_COMMIT } from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import { knownCommits } from "../git/commits";
import type { StoredRecord } from "../record/stored";
import { gitStateOf } from "./git-state";
import type { Lineage } from "./lineage";

/** A test for whether a record may be offered as the user's own work on this branch. */
export function eligibility(checkout: Checkout, lineage: Lineage): (record: StoredRecord) => boolean {
  const isKnown = remembering((head) => head !== NO_COMMIT && knownCommits(checkout.git, [head]).size > 0);
  const isInHistory = remembering((head) => ["exact", "advanced"].includes(gitStateOf(checkout, head).kind));
  return (record) => {
    const { branch, head } = record.header;
    if (record.origin === "teammate" || lineage.kinship(record) === "none") return false;
    if (branch === DETACHED) return record.writtenInThisWorktree && isInHistory(head);
    return record.origin !== "copied" || isKnown(head);
  };
}

function remembering(ask: (head: string) => boolean): (head: string) => boolean {
  const answers = new Map<string, boolean>();
  return (head) => {
    const answer = answers.get(head) ?? ask(head);
    answers.set(head, answer);
    return answer;
  };
}
