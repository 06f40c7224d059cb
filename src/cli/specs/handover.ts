import { HOSTS } from "../../base/conversation";
import type { CommandSpec } from "../../commands/command";

export const handover: CommandSpec = {
  name: "handover",
  summary: "store a note, or get the right one back",
  examples: [
    "printf '# Objective\\nfix it\\n# Current State\\nhalf done\\n# Next Action\\nfinish it\\n' | majordomus handover",
    'majordomus handover --file note.md --verify "npm test"',
    'majordomus handover --file HANDOFF.md --heading "Next Action=Tomorrow" --section "Objective=Ship the importer"',
    "majordomus handover --resolve",
  ],
  usage: [
    "[--thread ID | --new] [--close | --no-task] [--file FILE | --edit] [--verify COMMAND]",
    "[--file FILE] [--heading NAME=HEADING]... [--section NAME=TEXT]...",
    "--dry-run [--file FILE]",
    "--template",
    "--resolve [--path] [--task ID] [--newest] [--branch BRANCH | --thread ID]",
    "--list [--branch BRANCH] [--limit N]",
  ],
  details:
    "The note is Markdown with text under each required heading: Objective, Current State and Next Action, unless the " +
    "policy names others. Storing it prints the record's path and nothing else.",
  flags: [
    { name: "file", value: "FILE", about: "read the note from FILE instead of stdin" },
    { name: "edit", about: "write the note in $VISUAL or $EDITOR" },
    {
      name: "section",
      value: "NAME=TEXT",
      repeatable: true,
      about: "add a section; without --file, stdin is not read",
    },
    { name: "heading", value: "NAME=HEADING", repeatable: true, about: "take the note's HEADING for the section NAME" },
    { name: "thread", value: "ID", about: "the thread of the record ID, whatever the rules would pick" },
    { name: "new", about: "begin a new thread: this is other work than any that is open" },
    { name: "close", about: "also end the active task, as handed over" },
    { name: "no-task", about: "leave the active task out" },
    { name: "verify", value: "COMMAND", about: "run COMMAND first, and store how it ended" },
    { name: "dry-run", about: "check the note and write nothing" },
    { name: "template", about: "print a blank note" },
    { name: "resolve", about: "print this branch's note, and what has changed since" },
    { name: "path", about: "print only the record's path" },
    { name: "task", value: "ID", about: "only records of this task" },
    { name: "newest", about: "take the branch's newest record, even over this worktree's own" },
    { name: "list", about: "list the repository's records, newest first" },
    { name: "branch", value: "BRANCH", about: "this branch instead of the one that is out" },
    { name: "limit", value: "N", about: "at most N records" },
  ],
  exclusive: [
    ["file", "edit"],
    ["section", "edit"],
    ["heading", "edit"],
    ["close", "no-task"],
    ["thread", "new"],
    ["thread", "branch"],
    ["thread", "task"],
  ],
  takes: ["file", "edit", "section", "heading", "thread", "new", "close", "no-task", "verify"],
  load: () => import("../../commands/handover"),
  modes: [
    { flag: "dry-run", takes: ["file", "section", "heading"], load: () => import("../../commands/dry-run") },
    { flag: "template", takes: [], load: () => import("../../commands/template") },
    {
      flag: "resolve",
      takes: ["path", "task", "newest", "branch", "thread"],
      load: () => import("../../commands/resolve"),
    },
    { flag: "list", takes: ["branch", "limit"], load: () => import("../../commands/list") },
  ],
};

export const briefing: CommandSpec = {
  name: "briefing",
  summary: "print what the next worker should know, within a size budget",
  examples: ["majordomus briefing", "majordomus briefing --budget 2000"],
  usage: ["[--budget BYTES] [--branch BRANCH | --thread ID]"],
  flags: [
    { name: "budget", value: "BYTES", about: "at most this many bytes: 300 or more, 9000 by default" },
    { name: "branch", value: "BRANCH", about: "this branch instead of the one that is out" },
    { name: "thread", value: "ID", about: "the thread of the record ID" },
  ],
  exclusive: [["branch", "thread"]],
  load: () => import("../../commands/briefing"),
};

export const continueSpec: CommandSpec = {
  name: "continue",
  summary: "take up a piece of work: print its briefing, and make it yours",
  examples: ["majordomus continue", "majordomus continue c0ffee12", "majordomus continue --from claude --in codex"],
  usage: ["[ID | --from HOST] [--in HOST [-- ARGUMENT...]]"],
  details:
    "An ID is that of any record of the work. With none it takes what a briefing would lead with; at a terminal it " +
    "asks when several are open. It switches no branch, but says where the work lies. " +
    "With --in it exits with the host's status, and arguments after -- are the host's.",
  operands: { name: "ID", least: 0, most: 1 },
  flags: [
    { name: "in", value: "HOST", about: "start this agent here, on that work", choices: HOSTS },
    {
      name: "from",
      value: "HOST",
      about: "take the work from its newest transcript here; needs no set-up",
      choices: HOSTS,
    },
  ],
  passesOn: true,
  exclusive: [["in", "json"]],
  load: () => import("../../commands/continue"),
};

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
  load: () => import("../../commands/restore"),
};
