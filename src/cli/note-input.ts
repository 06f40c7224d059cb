import { withCauses } from "../base/errors";
import { Failure } from "../base/failure";
import { MAX_INPUT_BYTES } from "../ops/check-note";
import { readInput } from "./input";
import type { Invocation } from "./spec";
import { isTerminal, STDIN } from "./terminal";

/** Gives `use` the note as the flags amend it. A refusal for want of sections gains the command that would store it. */
export async function withNote<T>(invocation: Invocation, use: (note: Buffer | string) => Promise<T>): Promise<T> {
  const { flags } = invocation;
  const input = flags.has("section") && !flags.has("file") ? undefined : readNote(invocation);
  const note =
    input && !flags.has("section") && !flags.has("heading")
      ? input
      : (await import("./amendments")).amended(flags, input);
  try {
    return await use(note);
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "missing_sections") throw error;
    const offer = await (await import("./amendments")).offer(invocation, note);
    throw withCauses(error, offer);
  }
}

/** The note from `--file`, or else from stdin. */
function readNote({ cwd, flags }: Invocation): Buffer {
  const file = flags.text("file");
  if (file === undefined && isTerminal(STDIN)) {
    throw new Failure("usage", "no note was given", {
      hint: "pipe one in, name a file with --file FILE, or write one with --edit; --resolve prints the last one",
    });
  }
  return readInput(cwd, file ?? "-", MAX_INPUT_BYTES);
}
