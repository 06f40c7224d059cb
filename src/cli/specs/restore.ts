import type { CommandSpec } from "../spec";

export const restore: CommandSpec = {
  name: "restore",
  summary: "bring back the uncommitted files of a note or of an agent's turn",
  examples: ["majordomus restore", "majordomus restore c0ffee12 --dry-run"],
  usage: ["[ID | --thread ID] [--dry-run]"],
  details:
    "With no ID it takes this branch's newest snapshot that is missing. It merges onto a base that has moved, " +
    "fast-forwards the snapshot's own branch when that lacks its commits, and stages nothing. " +
    "If any file would conflict or lose a local change, it changes none and exits 15.",
  operands: { name: "ID", least: 0, most: 1 },
  flags: [
    { name: "thread", value: "ID", about: "the newest snapshot of the thread of the record ID" },
    { name: "dry-run", about: "say what would change, and change nothing" },
  ],
  load: () => import("../commands/restore"),
};
