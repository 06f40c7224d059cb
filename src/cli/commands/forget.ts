import { counted, safeLine } from "../../base/text";
import { forgetRecords } from "../../ops/forget";
import { forgetSynced } from "../../ops/forget-synced";
import { confirm } from "../input";
import type { Invocation, Outcome } from "../spec";
import { asLines } from "../terminal";

export function run({ world, flags, operands }: Invocation): Outcome {
  const result = forgetRecords(world, {
    references: operands,
    confirm: (ids) =>
      flags.has("yes") || confirm(ids.map(safeLine), `Remove ${counted(ids.length, "record")} for good?`),
  });
  const { remotes, remarks } = forgetSynced(world);
  const text = asLines(result.forgotten.map(({ id }) => `forgot ${safeLine(id)}`));
  return { json: { ...result, remotes }, text, remarks, isCommitted: true };
}
