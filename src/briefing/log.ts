// What `log` prints.
import type { Log, LoggedNote, LoggedTurn } from "../base/results";
import { safeLine, shorten } from "../base/text";
import { suffixOfId } from "../store/record";
import type { SaidTurn } from "../work/words";
import { renderBlocks } from "./budget";
import { ageOf, ENDING_WORDS, fileList } from "./facts";
import { itemLines } from "./note-blocks";
import { commandLines, fitTurns } from "./turns";

const MAX_LINE_BYTES = 100;

/** Empty when it has no notes and no turns. */
export function logLines({ objective, path, notes, turns, items }: Log, now: number): string[] {
  const noteRow = (note: LoggedNote): string[] => {
    const words = note.outcome
      ? `(${note.outcome}) ${note.message ?? ""}`
      : ((path === null ? note.next_action : note.objective) ?? "");
    const about = [
      shorten(note.branch, 32),
      [note.changed && "changed", note.named && "named"].filter(Boolean).join(", "),
    ];
    return [
      suffixOfId(note.id),
      ageOf(note, now),
      shorten(note.teammate ?? note.agent ?? "-", 32),
      ...(path === null ? [] : about),
      words,
    ];
  };
  const turnRow = (turn: LoggedTurn): string[] => {
    const asked = shorten((turn.prompts[0]?.text ?? "").slice(0, 1000).replace(/\s+/g, " "), MAX_LINE_BYTES);
    const facts = [
      turn.files.length > 0 && `changed ${fileList(turn.files, 3)}`,
      turn.ending && turn.ending !== "done" && ENDING_WORDS[turn.ending],
    ];
    return [
      `turn ${turn.number}`,
      ageOf(turn, now),
      turn.agent || "-",
      [asked && JSON.stringify(asked), ...facts].filter(Boolean).join("; "),
    ];
  };
  // Each note stands above the turns that came before it.
  const rows =
    turns.length === 0
      ? notes.map(noteRow)
      : [...Array(turns.length + 1).keys()]
          .reverse()
          .flatMap((count) => [
            ...notes.filter(({ after_turn = 0 }) => after_turn === count).map(noteRow),
            ...turns.slice(count - 1, count).map(turnRow),
          ]);
  const widths = rows[0]?.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  const table = rows.map((row) =>
    safeLine(
      row
        .map((cell, column) => cell.padEnd(column < row.length - 1 ? (widths?.[column] ?? 0) : 0))
        .join("  ")
        .trimEnd(),
    ),
  );
  if (path !== null || rows.length === 0) return table;
  const lasting =
    items.length > 0
      ? ["", "Lasting items, oldest first; where they disagree, the newer word wins:", ...itemLines(items)]
      : [];
  return [
    safeLine(`${notes.some(({ outcome }) => !outcome) ? "Objective" : "Name"}: ${objective ?? ""}`),
    "",
    ...table,
    ...lasting,
  ];
}

/** One turn, with nothing cut. */
export function wholeTurnText(turn: SaidTurn, facts: string[], remarks: readonly string[], now: number): string {
  const { text } = fitTurns([turn], Infinity, { now, factsOf: () => facts, command: "" });
  const commands = commandLines(turn, Infinity);
  return (
    text +
    renderBlocks([
      { title: "Its last commands:", lines: commands, weight: 1 },
      { lines: remarks.map(safeLine), weight: 1 },
    ]).trimEnd()
  );
}
