import { Failure } from "../../base/failure";
import { safeLine } from "../../base/text";
import { exportRecords } from "../../ops/export";
import { outputPath } from "../output-path";
import type { Invocation, Outcome } from "../spec";
import { asLines } from "../terminal";

export async function run({ world, cwd, flags, operands }: Invocation): Promise<Outcome> {
  const given = flags.text("output");
  const hint = "see `majordomus export --help`";
  if (given === undefined) throw new Failure("usage", "--output is missing: name a file, or - for stdout", { hint });
  if (given === "-" && flags.has("json"))
    throw new Failure("usage", "--output - and --json do not go together", { hint });

  const output = given === "-" ? undefined : outputPath(cwd, given);
  const allowSecrets = flags.has("allow-secrets");
  const { file, ...result } = await exportRecords(world, { references: operands, output, allowSecrets });
  if (output === undefined) return { json: null, text: file };
  const text = asLines(result.exported.map((id) => `exported ${safeLine(id)}`));
  return { json: { path: output, ...result }, text, isCommitted: true };
}
