import type { Log, LoggedNote } from "../base/results";
import { safeLine, shorten } from "../base/text";
import { suffixOfId } from "../store/record";
import { ageOf } from "./facts";
import { itemLines } from "./note-blocks";

/** Empty when it has no notes. */
export function logLines({ objective, path, notes, items }: Log, now: number): string[] {
  if (notes.length === 0) return [];
  const rows = notes.map((note) => [
    suffixOfId(note.id),
    ageOf(note, now),
    shorten(note.teammate ?? note.agent ?? "-", 32),
    ...(path === null
      ? []
      : [shorten(note.branch, 32), [note.changed && "changed", note.named && "named"].filter(Boolean).join(", ")]),
  ]);
  const widths = rows[0]?.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  const words = (note: LoggedNote): string =>
    note.outcome
      ? `(${note.outcome}) ${note.message ?? ""}`
      : ((path === null ? note.next_action : note.objective) ?? "");
  const table = notes.map((note, index) =>
    safeLine(
      [...(rows[index] ?? []).map((cell, column) => cell.padEnd(widths?.[column] ?? 0)), words(note)]
        .join("  ")
        .trimEnd(),
    ),
  );
  if (path !== null) return table;
  const title = "Lasting items, oldest first; where they disagree, the newer word wins:";
  const lasting = items.length > 0 ? ["", title, ...itemLines(items)] : [];
  return [safeLine(`Objective: ${objective ?? ""}`), "", ...table, ...lasting];
}
