import { Failure } from "../base/failure";
import { MAX_INPUT_BYTES } from "../ops/check-note";
import { readInput } from "./input";
import type { Invocation } from "./spec";
import { isTerminal, STDIN } from "./terminal";

/** The note from `--file`, or else from stdin. */
export function readNote({ cwd, flags }: Invocation): Buffer {
  const file = flags.text("file");
  if (file === undefined && isTerminal(STDIN)) {
    throw new Failure("usage", "no note was given", {
      hint: "pipe one in, name a file with --file FILE, or write one with --edit; --resolve prints the last one",
    });
  }
  return readInput(cwd, file ?? "-", MAX_INPUT_BYTES);
}
