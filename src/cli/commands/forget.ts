import { Failure } from "../../base/failure";
import { counted, safeLine } from "../../base/text";
import { forgetRecords } from "../../ops/forget";
import { forgetUnrecorded } from "../../ops/forget-journals";
import { forgetSynced } from "../../ops/forget-synced";
import { confirm } from "../input";
import type { Invocation, Outcome } from "../spec";
import { asLines } from "../terminal";

export function run({ world, flags, operands }: Invocation): Outcome {
  if (flags.has("unrecorded") === operands.length > 0) {
    const fault = operands.length > 0 ? "--unrecorded takes no ID" : "ID is missing";
    throw new Failure("usage", fault, { hint: "see `majordomus forget --help`" });
  }
  if (flags.has("unrecorded")) {
    const question = "Remove all journals, and the snapshots that have no record, for good?";
    const gone = forgetUnrecorded(world, () => flags.has("yes") || confirm([], question));
    const text = `forgot ${counted(gone.journals, "journal")} and ${counted(gone.snapshots, "snapshot")}\n`;
    return { json: gone, text, isCommitted: true };
  }
  const result = forgetRecords(world, {
    references: operands,
    confirm: (ids) =>
      flags.has("yes") || confirm(ids.map(safeLine), `Remove ${counted(ids.length, "record")} for good?`),
  });
  const { remotes, remarks } = forgetSynced(world);
  const text = asLines(result.forgotten.map(({ id }) => `forgot ${safeLine(id)}`));
  return { json: { ...result, remotes }, text, remarks, isCommitted: true };
}
