import { safeLine } from "../../base/text";
import { markDone } from "../../ops/done";
import type { Invocation, Outcome } from "../spec";

export async function run({ world, flags, operands: [message] }: Invocation): Promise<Outcome> {
  const finished = await markDone(world, { message, branch: flags.text("branch") });
  const { path, branch, task_id: task } = finished;
  if (path === null) {
    return { json: finished, text: `Nothing to finish on ${safeLine(branch)}: no active task and no open note.\n` };
  }
  return {
    json: finished,
    text: `${path}\n`,
    remarks: task === null ? [] : [`ended task ${task} as completed`],
    isCommitted: true,
  };
}
