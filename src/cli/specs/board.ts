import type { CommandSpec } from "../spec";

const board: CommandSpec = {
  name: "board",
  summary: "show where each open piece of work stands, across all worktrees",
  examples: ["majordomus board", "majordomus board --open", "majordomus board --html ~/board.html"],
  usage: ["[--all]", "--open [--all]", "--html FILE [--all]"],
  details:
    "One row for each open thread, unrecorded work, and task with no note, with the command that deals with it. A ! " +
    "marks work that is unrecorded, stale or missing, or whose task's scope overlaps another's. The page holds the " +
    "newest notes that fit 20 MB, unmasked, so only you can read its file.",
  flags: [
    { name: "all", about: "also list quiet, finished, merged and deleted work; on the page, every record" },
    { name: "open", about: "write the page to a private file, and open it in $BROWSER or the default one" },
    { name: "html", value: "FILE", about: "write a timeline of the records as one self-contained page" },
  ],
  modes: [
    { flag: "html", takes: ["all"], load: () => import("../commands/board-page") },
    { flag: "open", takes: ["all"], load: () => import("../commands/board-page") },
  ],
  takes: ["all"],
  load: () => import("../commands/board"),
};

export const boardCommands: CommandSpec[] = [board];
