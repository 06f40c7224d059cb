import type { ListedHandover } from "../base/results";
import type { World } from "../base/world";
import { gitStateOf } from "../code/drift";
import { maskLikelySecrets } from "../secrets/likely";
import { noteOfRecord } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { asLines, isTerminal, noteForStdout, painter, STDOUT } from "../system/process";
import { serve } from "../work/notes";
import { findRecord, findStep, readWork, type Work } from "../work/read";
import { workKnowing } from "../work/story";
import { shortId } from "../work/thread";
import type { Invocation, Outcome } from "./command";
import { recordLines, recordRemarks } from "./record-lines";

export interface ShownHandover extends ListedHandover {
  note: string;
}

export interface Shown {
  handover: ShownHandover;
  /** As stored, which need not be UTF-8 in a record that another tool wrote. */
  noteBytes: Buffer;
}

/** For a model, which gets no likely secret, as in a briefing. */
export async function showMaskedHandover(world: World, reference: string): Promise<ShownHandover> {
  const { handover } = describeRecord(await readWork(openWorkspace(world)), reference);
  const command = handover.verify_command;
  return {
    ...handover,
    ...(command !== undefined && { verify_command: maskLikelySecrets(command) }),
    note: maskLikelySecrets(handover.note),
  };
}

/** One record, whatever its branch and whoever wrote it. */
export function describeRecord(work: Work, reference: string): Shown {
  const { checkout } = work;
  const record = findRecord(work, reference);
  const { summary, note, bytes } = serve(work, record);
  const state = record.branch === checkout.branch ? gitStateOf(checkout, summary.head).kind : "different_context";
  return { handover: { ...summary, git_state: state, note }, noteBytes: noteOfRecord(bytes) ?? bytes };
}

export async function run({ world, flags, operands: [reference = ""] }: Invocation): Promise<Outcome> {
  const work = workKnowing(await readWork(openWorkspace(world)), reference, {});
  const { thread, step } = findStep(work, reference);
  if (step.kind === "turn" && thread.notes.length === 0 && !flags.has("note")) {
    const { log, text } = await (await import("./log")).readLog(world, { thread: reference });
    return {
      json: { handover: null, ...log },
      text: `${text}\n`,
      remarks: [`this thread has no note; \`majordomus log --thread ${shortId(step)} --turn N\` prints a turn`],
    };
  }
  if (step.kind === "turn")
    world.warn(
      `${reference} is a turn; this is its thread's note, and \`majordomus log --thread ${shortId(step)}\` lists the turns`,
    );
  const { handover, noteBytes } = describeRecord(work, reference);
  const json = { handover };
  if (flags.has("note")) {
    return {
      json,
      text: isTerminal(STDOUT) ? noteForStdout(handover.note) : noteBytes,
      remarks: recordRemarks(handover),
    };
  }
  const paint = painter(STDOUT, world.env);
  const lines = recordLines(handover, world.now()).map((line) =>
    line.replace(/^[^:]+:/, (name) => paint("bold", name)),
  );
  return { json, text: asLines([...lines, "---"]) + noteForStdout(handover.note) };
}
