import type { HandoverList, ListedHandover } from "../base/results";
import { safeLine } from "../base/text";
import type { World } from "../base/world";
import { gitStatesOf } from "../code/drift";
import { policyOf } from "../store/policy-file";
import { openWorkspace } from "../store/workspace";
import { asLines, isTerminal, STDOUT } from "../system/process";
import { headerOf, objectiveLine, serve } from "../work/notes";
import { everyRecord, readWork } from "../work/read";
import type { RecordStep } from "../work/thread";
import type { Invocation, Outcome } from "./command";

/** The repository's records, newest first. */
export async function listHandovers(
  world: World,
  { branch, limit = Infinity }: { branch?: string; limit?: number },
): Promise<HandoverList> {
  const work = await readWork(openWorkspace(world));
  const { checkout, list } = work;
  const policy = policyOf(work);
  const listed = everyRecord(work, branch)
    .slice(0, limit)
    .filter(({ entry }) => list.open(entry));
  const here = listed.filter((record) => record.branch === checkout.branch);
  const kinds = gitStatesOf(
    checkout,
    here.map((record) => ({ from: headerOf(work, record).head, to: checkout.head })),
  );
  const states = new Map(here.map((record, index) => [record, kinds[index]]));
  const describe = (record: RecordStep): ListedHandover & { objective: string } => {
    const { summary, note } = serve(work, record);
    return { ...summary, git_state: states.get(record) ?? "different_context", objective: objectiveLine(note, policy) };
  };
  return { handovers: listed.map(describe) };
}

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
