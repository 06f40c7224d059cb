import type { Invocation, Outcome } from "./command";
import { checkNote, withNote } from "./note-input";

export async function run(invocation: Invocation): Promise<Outcome> {
  await withNote(invocation, (note) => checkNote(invocation.world, note));
  return { json: { valid: true }, text: "The note is valid. Nothing was written.\n" };
}
