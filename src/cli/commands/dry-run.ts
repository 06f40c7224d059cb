import { checkNote } from "../../ops/check-note";
import { withNote } from "../note-input";
import type { Invocation, Outcome } from "../spec";

export async function run(invocation: Invocation): Promise<Outcome> {
  await withNote(invocation, (note) => checkNote(invocation.world, note));
  return { json: { valid: true }, text: "The note is valid. Nothing was written.\n" };
}
