import type { CommandSpec } from "../spec";

const board: CommandSpec = {
  name: "board",
  summary: "show where each open piece of work stands, across all worktrees",
  examples: ["majordomus board", "majordomus board --all", "majordomus board --html ~/board.html"],
  usage: ["[--all]", "--html FILE"],
  details:
    "One row for each branch with an open note or an active task. A ! marks work that is stale or missing, or whose " +
    "task's scope overlaps another's. The page holds every note, so only you can read its file.",
  flags: [
    { name: "all", about: "also list finished work, and merged and deleted branches" },
    { name: "html", value: "FILE", about: "write a timeline of all records as one self-contained page" },
  ],
  modes: [{ flag: "html", takes: [], load: () => import("../commands/board-page") }],
  takes: ["all"],
  load: () => import("../commands/board"),
};

export const boardCommands: CommandSpec[] = [board];
