import { Failure } from "../../base/failure";
import { counted, safeLine } from "../../base/text";
import { exportRecords } from "../../ops/export";
import { exportAll } from "../../ops/export-all";
import { outputPath } from "../input";
import { withFailures } from "../partial-outcome";
import type { Invocation, Outcome } from "../spec";
import { asLines } from "../terminal";

export async function run({ world, cwd, flags, operands }: Invocation): Promise<Outcome> {
  const given = flags.text("output");
  const hint = "see `majordomus export --help`";
  if (given === undefined) throw new Failure("usage", "--output is missing: name a file, or - for stdout", { hint });
  if (given === "-" && flags.has("json"))
    throw new Failure("usage", "--output - and --json do not go together", { hint });

  const output = given === "-" ? undefined : outputPath(cwd, given);
  const options = { references: operands, output, allowSecrets: flags.has("allow-secrets") };
  if (flags.has("all")) {
    if (operands.length > 0) throw new Failure("usage", "--all and an ID do not go together", { hint });
    const { file, failures, ...result } = await exportAll(world, options);
    const lines = [`exported ${counted(result.exported.length, "record")} to:`, ...result.paths.map(safeLine)];
    const text = output === undefined ? file : asLines(lines);
    return withFailures(
      "export",
      { json: { path: output, ...result }, text, isCommitted: output !== undefined },
      failures,
    );
  }
  const { file, ...result } = await exportRecords(world, options);
  if (output === undefined) return { json: null, text: file };
  const text = asLines(result.exported.map((id) => `exported ${safeLine(id)}`));
  return { json: { path: output, ...result }, text, isCommitted: true };
}
