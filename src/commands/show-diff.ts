import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { Failure } from "../base/failure";
import { safeLine } from "../base/text";
import type { World } from "../base/world";
import { openRecord, serveRecord, type Catalog } from "../store/catalog";
import { isClosing, type StoredRecord } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { isTerminal, noteForStdout, painter, STDOUT, type Paint } from "../system/process";
import { readWork } from "../work/read";
import type { Invocation, Outcome } from "./command";
import { recordRemarks } from "./record-lines";
import { describeRecord, type ShownHandover } from "./show";

/** Comparing costs the square of the changed lines, which for two notes of 1 MiB can be minutes. */
const MAX_DIFF_MS = 2000;

export interface NoteDiff {
  /** What `previous` names. With `none`, `forgotten` and `absent` the whole note counts as added. */
  against: "note" | "closing" | "none" | "forgotten" | "absent";
  /** A unified diff; empty when the two notes are the same. */
  patch: string;
}

/** A record, and how its note differs from that of its `previous`. */
export async function showDiff(world: World, reference: string): Promise<{ handover: ShownHandover; diff: NoteDiff }> {
  const work = await readWork(openWorkspace(world));
  const { handover } = describeRecord(work, reference);
  const previous = previousOf(work.catalog, handover.previous);
  const isHeld = typeof previous !== "string";
  const hunks = unifiedHunks(isHeld ? serveRecord(work.store, previous).note : "", handover.note);
  return {
    handover,
    diff: {
      against: isHeld ? (isClosing(previous) ? "closing" : "note") : previous,
      patch: hunks && `--- ${isHeld ? safeLine(previous.id) : "/dev/null"}\n+++ ${safeLine(handover.id)}\n${hunks}`,
    },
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

function previousOf(catalog: Catalog, id: string | undefined): StoredRecord | "none" | "forgotten" | "absent" {
  if (id === undefined) return "none";
  if (catalog.forgotten.has(id)) return "forgotten";
  return (openRecord(catalog, `${id}.md`) ?? openRecord(catalog, id))?.record ?? "absent";
}

export async function run({ world, operands: [reference = ""] }: Invocation): Promise<Outcome> {
  const json = await showDiff(world, reference);
  const { handover, diff } = json;
  return {
    json,
    text: isTerminal(STDOUT) ? coloured(noteForStdout(diff.patch), painter(STDOUT, world.env)) : diff.patch,
    remarks: [...recordRemarks(handover), ...diffRemarks(diff, handover.previous ?? "")],
  };
}

function diffRemarks({ against, patch }: NoteDiff, previous: string): string[] {
  const whole = "so the whole note is shown as added";
  switch (against) {
    case "note":
      return patch === "" ? [`the note is the same as in ${previous}`] : [];
    case "closing":
      return [`the previous record, ${previous}, is a closing record; the note is compared with its message`];
    case "none":
      return [`the record names no previous one, ${whole}`];
    case "forgotten":
      return [`the previous record, ${previous}, was forgotten, ${whole}`];
    case "absent":
      return [`the previous record, ${previous}, is not in this repository, ${whole}`];
  }
}

function coloured(patch: string, paint: Paint): string {
  return patch.replace(/^[-+@].*/gm, (line) =>
    paint(line[0] === "@" ? "dim" : line[0] === "+" ? "green" : "red", line),
  );
}
