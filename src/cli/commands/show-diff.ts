import { showDiff, type NoteDiff } from "../../ops/show-diff";
import { recordRemarks } from "../record-remarks";
import type { Invocation, Outcome } from "../spec";
import { isTerminal, noteForStdout, painter, STDOUT, type Paint } from "../terminal";

export function run({ world, operands: [reference = ""] }: Invocation): Outcome {
  const json = showDiff(world, reference);
  const { handover, diff } = json;
  return {
    json,
    text: isTerminal(STDOUT) ? coloured(noteForStdout(diff.patch), painter(STDOUT, world.env)) : diff.patch,
    remarks: [...recordRemarks(handover), ...diffRemarks(diff, handover.previous ?? "")],
  };
}

function diffRemarks({ against, patch }: NoteDiff, previous: string): string[] {
  const whole = "so the whole note is shown as added";
  switch (against) {
    case "note":
      return patch === "" ? [`the note is the same as in ${previous}`] : [];
    case "closing":
      return [`the previous record, ${previous}, is a closing record; the note is compared with its message`];
    case "none":
      return [`the record names no previous one, ${whole}`];
    case "forgotten":
      return [`the previous record, ${previous}, was forgotten, ${whole}`];
    case "absent":
      return [`the previous record, ${previous}, is not in this repository, ${whole}`];
  }
}

function coloured(patch: string, paint: Paint): string {
  return patch.replace(/^[-+@].*/gm, (line) =>
    paint(line[0] === "@" ? "dim" : line[0] === "+" ? "green" : "red", line),
  );
}
