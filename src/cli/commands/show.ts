import { recordLines } from "../../ops/record-lines";
import { showHandover } from "../../ops/show";
import { recordRemarks } from "../record-remarks";
import type { Invocation, Outcome } from "../spec";
import { asLines, isTerminal, noteForStdout, painter, STDOUT } from "../terminal";

export function run({ world, flags, operands: [reference = ""] }: Invocation): Outcome {
  const { handover, noteBytes } = showHandover(world, reference);
  const json = { handover };
  if (flags.has("note")) {
    return {
      json,
      text: isTerminal(STDOUT) ? noteForStdout(handover.note) : noteBytes,
      remarks: recordRemarks(handover),
    };
  }
  const paint = painter(STDOUT, world.env);
  const lines = recordLines(handover, world.now()).map((line) =>
    line.replace(/^[^:]+:/, (name) => paint("bold", name)),
  );
  return { json, text: asLines([...lines, "---"]) + noteForStdout(handover.note) };
}
