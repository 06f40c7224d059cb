import { relative } from "node:path";
import { quotePath, safeLine } from "../base/text";
import { readBoard } from "../board/rows";
import { boardLines } from "../board/table";
import { asLines, isTerminal, painter, STDOUT } from "../system/process";
import { inEachBelow } from "../work/caller";
import type { Invocation, Outcome } from "./command";

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const all = flags.has("all");
  const isFitted = !flags.has("json") && isTerminal(STDOUT);
  const given = /^[1-9]\d{0,3}$/.exec(world.env.COLUMNS ?? "");
  const screen = {
    columns: isFitted ? Number(given?.[0]) || process.stdout.columns || 80 : Infinity,
    widthOf: isFitted ? (await import("../board/cells")).widthOf : (text: string) => text.length,
    paint: painter(STDOUT, world.env),
    now: world.now(),
  };
  const below = await inEachBelow(world, (there) => readBoard(there, all, world.cwd));
  if (below.length === 0) {
    const board = await readBoard(world, all);
    return { json: board, text: asLines(boardLines(board, all, screen)) };
  }
  const parts = below.map(({ root, result }) => {
    const repo = quotePath(relative(world.cwd, root));
    return asLines([safeLine(repo), ...boardLines(result, all, { ...screen, repo })]);
  });
  return {
    json: { repositories: below.map(({ root, result }) => ({ path: root, ...result })) },
    text: parts.join("\n"),
  };
}
