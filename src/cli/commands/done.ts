import { safeLine } from "../../base/text";
import { doneLines, markDone, nothingToFinish } from "../../ops/done";
import type { Invocation, Outcome } from "../spec";

export async function run({ world, flags, operands: [message] }: Invocation): Promise<Outcome> {
  const finished = await markDone(world, { message, branch: flags.text("branch"), thread: flags.text("thread") });
  const { path, task_id: task } = finished;
  if (path === null)
    return { json: finished, text: `${safeLine(nothingToFinish(finished))}\n`, remarks: doneLines(finished) };
  return {
    json: finished,
    text: `${path}\n`,
    remarks: [...(task === null ? [] : [`ended task ${task} as completed`]), ...doneLines(finished)],
    isCommitted: true,
  };
}
