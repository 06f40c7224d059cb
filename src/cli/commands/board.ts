import type { Environment } from "../../base/world";
import { plainDetails, plainTable, summaryLine, tableRows } from "../../board/table";
import { readBoard } from "../../ops/board/board";
import type { Invocation, Outcome } from "../spec";
import { asLines, isTerminal, painter, STDOUT } from "../terminal";

const USUAL_COLUMNS = 80;

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const all = flags.has("all");
  const { board, root } = await readBoard(world, { all });
  const rows = tableRows(board, root, world.now());
  const summary = summaryLine(board, all);
  if (flags.has("json") || !isTerminal(STDOUT))
    return { json: board, text: asLines([...plainTable(rows), ...summary, ...plainDetails(rows)]) };

  // Measuring wide characters loads Intl, which only a terminal is worth.
  const { fittedTable } = await import("../../board/fitted-table");
  return { json: board, text: asLines(fittedTable(rows, summary, columnsOf(world.env), painter(STDOUT, world.env))) };
}

function columnsOf({ COLUMNS = "" }: Environment): number {
  return /^[1-9]\d{0,3}$/.test(COLUMNS) ? Number(COLUMNS) : process.stdout.columns || USUAL_COLUMNS;
}
