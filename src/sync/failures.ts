// An import or a sync can do most of its work and still fail: the result then comes with a failure beside it.
import { Failure } from "../base/failure";
import { counted, firstLines } from "../base/text";
import type { Skipped } from "./item";
import { describeHeldBack, type HeldBack } from "./secret-check";

export function secretsFailure(heldBack: readonly HeldBack[], outcome: string): Failure {
  return new Failure("secret_found", `a likely secret is in ${counted(heldBack.length, "record")}; ${outcome}`, {
    causes: firstLines(heldBack.map(describeHeldBack)),
    hint: "remove a record with `majordomus forget ID`, or let it go as it is with --allow-secrets",
  });
}

/** The gravest first; none when everything arrived. */
export function arrivalFailures(conflicts: readonly string[], skipped: readonly Skipped[]): Failure[] {
  const conflict = new Failure("record_conflict", `refused ${counted(conflicts.length, "record")}; ours is kept`, {
    causes: firstLines(conflicts.map((id) => `${id} is here already with other bytes`)),
    hint: "one of the two copies was changed: run `majordomus doctor` on both sides",
  });
  const bad = new Failure("bad_export", `skipped ${counted(skipped.length, "bad item")}`, {
    causes: firstLines(skipped.map(({ name, why }) => `skipped ${name}: ${why}`)),
    hint: "the others have arrived; run `majordomus doctor` where these came from",
  });
  return [conflict, bad].filter(({ causes }) => causes.length > 0);
}
