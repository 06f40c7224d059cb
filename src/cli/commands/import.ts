import { basename } from "node:path";
import { Failure } from "../../base/failure";
import { safeLine } from "../../base/text";
import { importRecords } from "../../ops/import";
import { readInput } from "../input";
import { withFailures } from "../partial-outcome";
import type { Invocation, Outcome } from "../spec";
import { asLines, isTerminal, STDIN } from "../terminal";

export function run({ world, cwd, operands: [file = "-"] }: Invocation): Outcome {
  if (file === "-" && isTerminal(STDIN)) {
    throw new Failure("usage", "- reads stdin, which is a terminal", { hint: "pipe an export in, or name its file" });
  }
  const read = (limit: number): Buffer => readInput(cwd, file, limit);
  const { result, failures } = importRecords(world, { fileName: basename(file), read });
  const lines = [
    ...result.imported.map((id) => `imported ${id}`),
    ...result.already_here.map((id) => `already here ${id}`),
    ...result.forgotten.map((id) => `stays forgotten ${id}`),
  ];
  if (lines.length + failures.length === 0) lines.push("The file holds no records.");
  return withFailures("import", { json: result, text: asLines(lines.map(safeLine)), isCommitted: true }, failures);
}
