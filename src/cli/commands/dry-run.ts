import { checkNote } from "../../ops/check-note";
import { readNote } from "../note-input";
import type { Invocation, Outcome } from "../spec";

export async function run(invocation: Invocation): Promise<Outcome> {
  await checkNote(invocation.world, readNote(invocation));
  return { json: { valid: true }, text: "The note is valid. Nothing was written.\n" };
}
