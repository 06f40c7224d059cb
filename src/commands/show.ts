import type { ListedHandover } from "../base/results";
import type { World } from "../base/world";
import { gitStateOf } from "../drift/git-state";
import { findEntry } from "../ops/threads/find";
import { gatherThreads, isEntryOfBranch, serve, type Gathered } from "../ops/threads/gather";
import { maskLikelySecrets } from "../secrets/likely";
import { noteOfRecord } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { asLines, isTerminal, noteForStdout, painter, STDOUT } from "../system/process";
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

/** One record, whatever its branch and whoever wrote it. */
export function showHandover(world: World, reference: string): Shown {
  return describeRecord(gatherThreads(openWorkspace(world)), reference);
}

/** The same for a model, which gets no likely secret, as in a briefing. */
export function showMaskedHandover(world: World, reference: string): ShownHandover {
  const { handover } = showHandover(world, reference);
  const command = handover.verify_command;
  return {
    ...handover,
    ...(command !== undefined && { verify_command: maskLikelySecrets(command) }),
    note: maskLikelySecrets(handover.note),
  };
}

export function describeRecord(gathered: Gathered, reference: string): Shown {
  const { checkout } = gathered;
  const { among, entry } = findEntry(gathered, reference);
  const { summary, note, bytes } = serve(among, entry);
  const state = isEntryOfBranch(among, entry, checkout.branch)
    ? gitStateOf(checkout, summary.head).kind
    : "different_context";
  return { handover: { ...summary, git_state: state, note }, noteBytes: noteOfRecord(bytes) ?? bytes };
}

export function run({ world, flags, operands: [reference = ""] }: Invocation): Outcome {
  const { handover, noteBytes } = showHandover(world, reference);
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
