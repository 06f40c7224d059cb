import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { Failure } from "../base/failure";
import type { ListedHandover, RecordSummary } from "../base/results";
import { counted, safeLine, shorten } from "../base/text";
import type { World } from "../base/world";
import { ageOf, factLine, verifyResult, type Fact } from "../briefing/facts";
import { gitStateOf } from "../code/drift";
import { maskLikelySecrets } from "../secrets/likely";
import { openRecord, serveRecord } from "../store/catalog";
import { isClosing, noteOfRecord } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { asLines, isTerminal, noteForStdout, painter, STDOUT, type Paint } from "../system/process";
import { serve } from "../work/notes";
import { findRecord, findStep, readWork, type Work } from "../work/read";
import { workKnowing } from "../work/story";
import { shortId } from "../work/thread";
import type { Invocation, Outcome } from "./command";

export interface ShownHandover extends ListedHandover {
  note: string;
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

/** One record, whatever its branch and whoever wrote it. Another tool's `noteBytes` need not be UTF-8. */
function describeRecord(work: Work, reference: string): { handover: ShownHandover; noteBytes: Buffer } {
  const { checkout } = work;
  const record = findRecord(work, reference);
  const { summary, note, bytes } = serve(work, record);
  const state = record.branch === checkout.branch ? gitStateOf(checkout, summary.head).kind : "different_context";
  return { handover: { ...summary, git_state: state, note }, noteBytes: noteOfRecord(bytes) ?? bytes };
}

export async function run({ world, flags, operands: [reference = ""] }: Invocation): Promise<Outcome> {
  const work = workKnowing(await readWork(openWorkspace(world)), reference, {});
  if (flags.has("diff")) return showDiff(work, describeRecord(work, reference).handover);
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

const MAX_FILES_SHOWN = 10;
const MAX_VALUE_BYTES = 300;

/** What stands above a shown note: the record's header in words, one safe line a fact. */
export function recordLines(record: ListedHandover, now: number): string[] {
  const facts: [string, string | undefined][] = [
    ["Branch", record.branch],
    ["Commit", record.head],
    ["Git state", record.git_state],
    ["Created", `${record.created_at} (${ageOf(record, now)})`],
    ["Task", record.task_id],
    ["From", source(record)],
    ["Agent", record.agent],
    ["Outcome", record.outcome],
    ["Verify", verifyResult(record, 200)],
    ["Uncommitted", uncommitted(record)],
    ["Previous", record.previous],
  ];
  const known = facts.flatMap(([name, value]): Fact[] => (value ? [[name, shorten(value, MAX_VALUE_BYTES)]] : []));
  return [["Handover", record.path] satisfies Fact, ...known].map(factLine);
}

function source({ origin, teammate, owner, worktree }: ListedHandover): string {
  // The header's owner is whatever its writer typed. Only the folder says whose record it is.
  if (origin === "copied") return "a commit, or another repository; unless you took it over, this is not your own work";
  if (teammate !== undefined) return `teammate ${teammate}; this is their note, not your own work`;
  return `${owner}, ${origin === "written" ? "written in" : `${origin} from`} ${worktree}`;
}

function uncommitted({ changed_files: files, changed_files_total: total = files.length }: ListedHandover): string {
  const shown = files.slice(0, MAX_FILES_SHOWN);
  return total === 0 ? "" : `${counted(total, "file")}: ${shown.join(", ")}${total > shown.length ? ", …" : ""}`;
}

/** For output without a header: what a reader would otherwise take for their own open note. */
function recordRemarks({ teammate, outcome }: RecordSummary): string[] {
  return [
    ...(teammate === undefined ? [] : [`this record is from teammate ${teammate}`]),
    ...(outcome === "completed" ? ["this is a closing record: it holds the message of `done`, not a note"] : []),
  ];
}

/** Comparing costs the square of the changed lines, which for two notes of 1 MiB can be minutes. */
const MAX_DIFF_MS = 2000;

/** How a record's note differs from that of its `previous`. */
function showDiff({ world, store, catalog }: Work, handover: ShownHandover): Outcome {
  const { previous: id = "" } = handover;
  const previous = id === "" ? undefined : (openRecord(catalog, `${id}.md`) ?? openRecord(catalog, id))?.record;
  const hunks = unifiedHunks(previous ? serveRecord(store, previous).note : "", handover.note);
  const patch =
    hunks && `--- ${previous ? safeLine(previous.id) : "/dev/null"}\n+++ ${safeLine(handover.id)}\n${hunks}`;
  const whole = "so the whole note is shown as added";
  const remarks = {
    note: patch === "" ? [`the note is the same as in ${id}`] : [],
    closing: [`the previous record, ${id}, is a closing record; the note is compared with its message`],
    none: [`the record names no previous one, ${whole}`],
    forgotten: [`the previous record, ${id}, was forgotten, ${whole}`],
    absent: [`the previous record, ${id}, is not in this repository, ${whole}`],
  };
  const lacking = id === "" ? "none" : catalog.forgotten.has(id) ? "forgotten" : "absent";
  const against = previous ? (isClosing(previous) ? "closing" : "note") : lacking;
  return {
    json: { handover, diff: { against, patch } },
    text: isTerminal(STDOUT) ? coloured(noteForStdout(patch), painter(STDOUT, world.env)) : patch,
    remarks: [...recordRemarks(handover), ...remarks[against]],
  };
}

/** The hunks of a unified diff; empty for equal texts. */
export function unifiedHunks(before: string, after: string, timeout: number = MAX_DIFF_MS): string {
  if (before === after) return "";
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout });
  if (patch) return formatPatch(patch, OMIT_HEADERS);
  throw new Failure("note_too_large", "the two notes differ in too many lines to compare", {
    hint: "save each with `majordomus show ID --note`, and compare the files with `git diff --no-index`",
  });
}

function coloured(patch: string, paint: Paint): string {
  return patch.replace(/^[-+@].*/gm, (line) =>
    paint(line[0] === "@" ? "dim" : line[0] === "+" ? "green" : "red", line),
  );
}
