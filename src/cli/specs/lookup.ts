import type { CommandSpec } from "../../commands/command";

export const show: CommandSpec = {
  name: "show",
  summary: "print one record, of any branch",
  examples: [
    "majordomus show c0ffee12",
    "majordomus show c0ffee12 --diff",
    "majordomus show c0ffee12 --note | majordomus handover",
  ],
  usage: ["ID [--diff | --note]"],
  details: "An ID is a record's file name without .md, a unique prefix of its random suffix, or its path.",
  operands: { name: "ID", least: 1, most: 1 },
  flags: [
    { name: "diff", about: "print how the note differs from the one before it" },
    { name: "note", about: "print the note alone, exactly as stored" },
  ],
  takes: [],
  load: () => import("../../commands/show"),
  modes: [
    { flag: "diff", takes: [], load: () => import("../../commands/show-diff") },
    { flag: "note", takes: [], load: () => import("../../commands/show") },
  ],
};

export const search: CommandSpec = {
  name: "search",
  summary: "find a text in the notes of every branch",
  examples: [
    'majordomus search "rate limit"',
    'majordomus search oauth --section "Next Action" --since 4w',
    "majordomus search -- --force",
  ],
  usage: ["TEXT [--branch BRANCH] [--section NAME] [--since WHEN] [--limit N]"],
  details:
    "TEXT is literal, and matches without regard to case or Unicode form. Each hit is one line of a note, with the " +
    "record's id, branch and age, newest first.",
  operands: { name: "TEXT", least: 1, most: 1 },
  flags: [
    { name: "branch", value: "BRANCH", about: "only this branch's records" },
    { name: "section", value: "NAME", about: "only under this heading" },
    { name: "since", value: "WHEN", about: "only since a span ago (30m, 2h, 7d, 4w) or an ISO time" },
    { name: "limit", value: "N", about: "at most N hits; 50 by default" },
  ],
  load: () => import("../../commands/search"),
};

export const log: CommandSpec = {
  name: "log",
  summary: "tell a thread's story, or list the notes about a path",
  examples: ["majordomus log", "majordomus log --thread c0ffee12", "majordomus log src/auth/login.ts"],
  usage: ["[PATH] [--thread ID]"],
  details:
    "It lists a thread's notes, newest first, with age, agent and Next Action, and then its lasting items. With PATH, " +
    "a file or a folder, it lists the notes of any thread that changed or name it.",
  operands: { name: "PATH", least: 0, most: 1 },
  flags: [
    { name: "thread", value: "ID", about: "the thread of the record ID, not the one that a briefing leads with" },
  ],
  load: () => import("../../commands/log"),
};

export const board: CommandSpec = {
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
    { flag: "html", takes: ["all"], load: () => import("../../commands/board-page") },
    { flag: "open", takes: ["all"], load: () => import("../../commands/board-page") },
  ],
  takes: ["all"],
  load: () => import("../../commands/board"),
};
