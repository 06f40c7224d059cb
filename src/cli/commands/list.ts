import type { ListedHandover } from "../../base/results";
import { safeLine } from "../../base/text";
import { listHandovers } from "../../ops/list";
import type { Invocation, Outcome } from "../spec";
import { asLines, isTerminal, STDOUT } from "../terminal";

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const list = await listHandovers(world, { branch: flags.text("branch"), limit: flags.count("limit") });
  const widest = (key: "task_id" | "git_state"): number =>
    list.handovers.reduce((width, row) => Math.max(width, row[key].length), 0);
  const [taskWidth, stateWidth] = [Math.min(widest("task_id"), 32), widest("git_state")];
  const line = ({ created_at, task_id, git_state, path, outcome, teammate }: ListedHandover): string => {
    const marks = [outcome, teammate && `from ${teammate}`].flatMap((mark) => (mark ? [`(${mark})`] : []));
    return safeLine([created_at, task_id.padEnd(taskWidth), git_state.padEnd(stateWidth), path, ...marks].join("  "));
  };
  return {
    json: list,
    // A script may take the path from the end of the line, so only a person gets the Objective.
    text: asLines(
      list.handovers.map(isTerminal(STDOUT) ? (row) => `${line(row)}\n    ${safeLine(row.objective)}`.trimEnd() : line),
    ),
    remarks: list.handovers.length > 0 ? [] : ["no records"],
  };
}
