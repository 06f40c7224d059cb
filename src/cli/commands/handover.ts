import type { WrittenHandover } from "../../base/results";
import { withEditedNote } from "../../ops/edit-handover";
import { writeHandover } from "../../ops/write-handover";
import { withNote } from "../note-input";
import type { Invocation, Outcome } from "../spec";
import { isTerminal, STDIN } from "../terminal";

export async function run(invocation: Invocation): Promise<Outcome> {
  const { world, flags } = invocation;
  const store = (note: Buffer | string): Promise<WrittenHandover> =>
    writeHandover(world, {
      note,
      thread: flags.text("thread"),
      newThread: flags.has("new"),
      close: flags.has("close"),
      noTask: flags.has("no-task"),
      verify: flags.text("verify"),
    });
  const written = await (flags.has("edit")
    ? withEditedNote(world, isTerminal(STDIN), store)
    : withNote(invocation, store));
  return {
    json: written,
    text: `${written.path}\n`,
    remarks: written.closed ? [`ended task ${written.task_id ?? ""} as handed over`] : [],
    isCommitted: true,
  };
}
