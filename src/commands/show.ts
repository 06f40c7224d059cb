import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { Failure } from "../base/failure";
import type { ListedHandover } from "../base/results";
import { counted, firstNames, safeLine, safeText, shorten } from "../base/text";
import type { World } from "../base/world";
import { ageOf, verifyResult } from "../briefing/facts";
import { gitStateOf } from "../code/drift";
import { maskLikelySecrets } from "../secrets/likely";
import { openRecord, serveRecord } from "../store/catalog";
import { findNoteStart, isClosing } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { isTerminal, noteForStdout, painter, STDOUT } from "../system/process";
import { withTranscriptOf } from "../work/continue";
import { serve } from "../work/notes";
import { findRecord, findStep, readWork, type Work } from "../work/read";
import { shortId } from "../work/thread";
import type { Invocation, Outcome } from "./command";
import { underHeader } from "./resolve";

export interface ShownHandover extends ListedHandover {
  note: string;
}

const MAX_FILES_SHOWN = 10;
const MAX_VALUE_BYTES = 300;
/** Comparing costs the square of the changed lines, which for two notes of 1 MiB can be minutes. */
const MAX_DIFF_MS = 2000;

/** For a model, which gets no likely secret, as in a briefing. */
export async function showMaskedHandover(world: World, reference: string): Promise<ShownHandover> {
  const { handover } = describeRecord(await readWork(openWorkspace(world)), reference);
  if (handover.verify_command) handover.verify_command = maskLikelySecrets(handover.verify_command);
  return { ...handover, note: maskLikelySecrets(handover.note) };
}

/** One record, whatever its branch and whoever wrote it. Another tool's `noteBytes` need not be UTF-8. */
function describeRecord(work: Work, reference: string): { handover: ShownHandover; noteBytes: Buffer } {
  const { checkout } = work;
  const record = findRecord(work, reference);
  const { summary, note, bytes } = serve(work, record);
  const state = record.branch === checkout.branch ? gitStateOf(checkout, summary.head).kind : "different_context";
  return { handover: { ...summary, git_state: state, note }, noteBytes: bytes.subarray(findNoteStart(bytes)) };
}

export async function run({ world, flags, operands: [reference = ""] }: Invocation): Promise<Outcome> {
  const work = withTranscriptOf(await readWork(openWorkspace(world)), reference);
  const { thread, step } = findStep(work, reference);
  const log = `majordomus log --thread ${shortId(step)}`;
  if (step.kind === "turn" && thread.notes.length === 0 && !flags.has("note") && !flags.has("diff")) {
    const { log: turns, text } = await (await import("./log")).readLog(world, { thread: reference });
    const remarks = [`this thread has no note; \`${log} --turn N\` prints a turn`];
    return { json: { handover: null, ...turns }, text: `${text}\n`, remarks };
  }
  const { handover, noteBytes } = describeRecord(work, reference);
  if (step.kind === "turn")
    world.warn(`${reference} is a turn; this is its thread's note, and \`${log}\` lists the turns`);
  const json = { handover };
  // Without the header, a reader would take these for their own open note.
  const remarks: string[] = [];
  if (handover.teammate !== undefined) remarks.push(`this record is from teammate ${handover.teammate}`);
  if (handover.outcome === "completed")
    remarks.push("this is a closing record: it holds the message of `done`, not a note");
  if (flags.has("note")) return { json, text: isTerminal(STDOUT) ? safeText(handover.note) : noteBytes, remarks };
  if (flags.has("diff")) return showDiff(work, handover, remarks);
  return { json, text: underHeader(recordLines(handover, world.now()), handover.note, world) };
}

/** What stands above a shown note: the record's header in words, one safe line a fact. */
export function recordLines(record: ListedHandover, now: number): string[] {
  const { changed_files: files, changed_files_total: total = files.length } = record;
  const facts = {
    Branch: record.branch,
    Commit: record.head,
    "Git state": record.git_state,
    Created: `${record.created_at} (${ageOf(record, now)})`,
    Task: record.task_id,
    From: source(record),
    Agent: record.agent,
    Outcome: record.outcome,
    Verify: verifyResult(record, 200),
    Uncommitted: total > 0 && `${counted(total, "file")}: ${firstNames(files, MAX_FILES_SHOWN, total)}`,
    Previous: record.previous,
  };
  const lines = Object.entries(facts).map(([name, value]) => value && `${name}: ${shorten(value, MAX_VALUE_BYTES)}`);
  return [`Handover: ${record.path}`, ...lines].flatMap((line) => (line ? safeLine(line) : []));
}

function source({ origin, teammate, owner, worktree }: ListedHandover): string {
  // The header's owner is whatever its writer typed. Only the folder says whose record it is.
  if (origin === "copied") return "a commit, or another repository; unless you took it over, this is not your own work";
  if (teammate !== undefined) return `teammate ${teammate}; this is their note, not your own work`;
  return `${owner}, ${origin === "written" ? "written in" : `${origin} from`} ${worktree}`;
}

/** How a record's note differs from that of its `previous`. */
function showDiff({ world, store, catalog }: Work, handover: ShownHandover, remarks: string[]): Outcome {
  const { previous: id = "" } = handover;
  const previous = id ? (openRecord(catalog, `${id}.md`) ?? openRecord(catalog, id))?.record : undefined;
  const hunks = unifiedHunks(previous ? serveRecord(store, previous).note : "", handover.note);
  const patch = hunks && `--- ${safeLine(previous?.id ?? "/dev/null")}\n+++ ${safeLine(handover.id)}\n${hunks}`;
  let against = id ? "absent" : "none";
  if (catalog.forgotten.has(id)) against = "forgotten";
  if (previous) against = isClosing(previous) ? "closing" : "note";
  const whole = "so the whole note is shown as added";
  const remark = {
    note: patch === "" && `the note is the same as in ${id}`,
    closing: `the previous record, ${id}, is a closing record; the note is compared with its message`,
    none: `the record names no previous one, ${whole}`,
    forgotten: `the previous record, ${id}, was forgotten, ${whole}`,
    absent: `the previous record, ${id}, is not in this repository, ${whole}`,
  }[against];
  const paint = painter(STDOUT, world.env);
  const text = noteForStdout(patch).replace(/^[-+].*/gm, (line) => paint(line[0] === "+" ? "green" : "red", line));
  return { json: { handover, diff: { against, patch } }, text, remarks: remark ? [...remarks, remark] : remarks };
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
