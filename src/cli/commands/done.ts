import { safeLine } from "../../base/text";
import { doneLines, markDone } from "../../ops/done";
import type { Invocation, Outcome } from "../spec";

export async function run({ world, flags, operands: [message] }: Invocation): Promise<Outcome> {
  const finished = await markDone(world, { message, branch: flags.text("branch"), thread: flags.text("thread") });
  const { path, branch, task_id: task } = finished;
  if (path === null) {
    const why = finished.open.length > 0 ? "what is open is not yours" : "no active task and no open note";
    return {
      json: finished,
      text: `Nothing to finish on ${safeLine(branch)}: ${why}.\n`,
      remarks: doneLines(finished),
    };
  }
  return {
    json: finished,
    text: `${path}\n`,
    remarks: [...(task === null ? [] : [`ended task ${task} as completed`]), ...doneLines(finished)],
    isCommitted: true,
  };
}
