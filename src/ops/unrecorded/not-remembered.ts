// In a sandbox `continue` cannot write the vault. It says so, and the tool hook, which runs outside, reads that.
import { errorMessage } from "../../base/errors";

/** `id` is that of a record, or of unrecorded work. */
export function notRemembered(id: string, error: unknown): string {
  return `only a hook can remember that you took up ${id} (${errorMessage(error)})`;
}

export function takenUpIn(output: string): string[] {
  return Array.from(
    output.matchAll(/^majordomus: warning: only a hook can remember that you took up ([\w.-]{1,200}) /gm),
    ([, id = ""]) => id,
  );
}
