import { relative } from "node:path";
import { quotePath, safeLine } from "../base/text";
import type { Environment, World } from "../base/world";
import { readBoard } from "../board/rows";
import type { Board } from "../board/shapes";
import { plainDetails, plainTable, summaryLine, tableRows } from "../board/table";
import { asLines, isTerminal, painter, STDOUT } from "../system/process";
import { inEachBelow } from "../work/caller";
import type { Invocation, Outcome } from "./command";

const USUAL_COLUMNS = 80;

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const all = flags.has("all");
  const isFitted = !flags.has("json") && isTerminal(STDOUT);
  const below = await inEachBelow(world, (there) => readBoard(there, { all }));
  if (below.length === 0) {
    const { board, root } = await readBoard(world, { all });
    return { json: board, text: asLines(await linesOf(world, board, root, all, isFitted)) };
  }
  const parts = below.map(async ({ root, result: { board } }) => {
    const repo = quotePath(relative(world.cwd, root));
    return asLines([safeLine(repo), ...(await linesOf(world, board, world.cwd, all, isFitted, repo))]);
  });
  const repositories = below.map(({ root, result: { board } }) => ({ path: root, ...board }));
  return { json: { repositories }, text: (await Promise.all(parts)).join("\n") };
}

/** `repo` is what its commands need in order to work from a folder above it. */
async function linesOf(
  world: World,
  board: Board,
  root: string,
  all: boolean,
  isFitted: boolean,
  repo?: string,
): Promise<string[]> {
  const rows = tableRows(board, root, world.now());
  for (const detail of repo ? rows.flatMap(({ details }) => details) : [])
    if (detail.command?.includes(" --repo ") === false) detail.command += safeLine(` --repo ${repo}`);
  const summary = summaryLine(board, all);
  if (!isFitted) return [...plainTable(rows), ...summary, ...plainDetails(rows)];

  // Measuring wide characters loads Intl, which only a terminal is worth.
  const { fittedTable } = await import("../board/fitted-table");
  return fittedTable(rows, summary, columnsOf(world.env), painter(STDOUT, world.env));
}

function columnsOf({ COLUMNS = "" }: Environment): number {
  return /^[1-9]\d{0,3}$/.test(COLUMNS) ? Number(COLUMNS) : process.stdout.columns || USUAL_COLUMNS;
}
