// What the user is told before a push that needs their yes.
import { Failure } from "../base/failure";
import type { ReasonToAsk, SyncedRef } from "./known-remotes";
import { parseRef } from "./ref-names";

export function pushNotice({ remote, url, ref }: SyncedRef, whyAsk: ReasonToAsk): string {
  if (whyAsk === "ref_gone") {
    return (
      `${ref} is gone from ${remote}: if it was deleted to purge a forgotten record, a push from a machine that ` +
      "still holds that record publishes it again; sync first from the machine that forgot it"
    );
  }
  const name = parseRef(ref);
  const [push, readable] =
    name?.kind === "code"
      ? ["push of code", "your uncommitted files and unpushed commits"]
      : ["push", "your notes of every branch, with their file names, local paths and your login name"];
  const asBranch = `; ${ref} is a branch, so every clone will fetch it, and each push to it may start CI`;
  return (
    `this is the first ${push} to ${remote}${remote === url ? "" : ` (${url})`}: ` +
    `everyone who can read that repository will be able to read ${readable}${name?.isBranch ? asBranch : ""}`
  );
}

/** `outcome` is as in `2 records not sent`. */
export function notConfirmed(whyAsk: ReasonToAsk, outcome: string): Failure {
  const push = whyAsk === "first_push" ? "the first push" : "making the ref anew";
  return new Failure("not_confirmed", `${push} was not confirmed; ${outcome}`, { hint: "add --yes to go ahead" });
}
