import { relative } from "node:path";
import { quotePath, safeLine } from "../base/text";
import type { Environment } from "../base/world";
import { readBoard } from "../board/rows";
import { boardLines } from "../board/table";
import { asLines, isTerminal, painter, STDOUT } from "../system/process";
import { inEachBelow } from "../work/caller";
import type { Invocation, Outcome } from "./command";

const USUAL_COLUMNS = 80;

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const all = flags.has("all");
  const isFitted = !flags.has("json") && isTerminal(STDOUT);
  const screen = {
    columns: isFitted ? columnsOf(world.env) : Infinity,
    widthOf: isFitted ? (await import("../board/cells")).widthOf : (text: string) => text.length,
    paint: painter(STDOUT, world.env),
    now: world.now(),
  };
  const below = await inEachBelow(world, (there) => readBoard(there, all));
  if (below.length === 0) {
    const { board, root } = await readBoard(world, all);
    return { json: board, text: asLines(boardLines(board, all, { ...screen, root })) };
  }
  const parts = below.map(({ root, result: { board } }) => {
    const repo = quotePath(relative(world.cwd, root));
    return asLines([safeLine(repo), ...boardLines(board, all, { ...screen, root: world.cwd, repo })]);
  });
  const repositories = below.map(({ root, result: { board } }) => ({ path: root, ...board }));
  return { json: { repositories }, text: parts.join("\n") };
}

function columnsOf({ COLUMNS = "" }: Environment): number {
  return /^[1-9]\d{0,3}$/.test(COLUMNS) ? Number(COLUMNS) : process.stdout.columns || USUAL_COLUMNS;
}
