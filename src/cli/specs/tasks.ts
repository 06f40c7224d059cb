import type { CommandSpec } from "../../commands/command";

export const start: CommandSpec = {
  name: "start",
  summary: "begin a task in this worktree (optional)",
  examples: ['majordomus start "fix the OAuth callback" --scope lib/auth --profile debugging'],
  usage: ['"TASK" [--scope A,B] [--profile PROFILE] [--owner NAME]'],
  details: "Notes are attached to the task until `handover --close` or `done` ends it.",
  operands: { name: "TASK", least: 1, most: 1 },
  flags: [
    {
      name: "scope",
      value: "A,B",
      repeatable: true,
      about: "the paths that the work touches, from the worktree's root",
    },
    { name: "profile", value: "PROFILE", about: "the kind of work; the policy has the default" },
    { name: "owner", value: "NAME", about: "who does it; your login name by default" },
  ],
  load: () => import("../../commands/start"),
};

export const done: CommandSpec = {
  name: "done",
  summary: "say that the work is finished",
  examples: ['majordomus done "merged and released"', "majordomus done --branch fix/login"],
  usage: ['["MESSAGE"] [--branch BRANCH | --thread ID]'],
  details:
    "Stores a closing record, so that the work is no longer offered as open. From an agent it ends that " +
    "conversation's own thread; from a person or a script, all of the branch's. It ends the active task when nothing " +
    "stays open; with --branch, only if the task was started on that branch or wrote its note.",
  operands: { name: "MESSAGE", least: 0, most: 1 },
  flags: [
    { name: "branch", value: "BRANCH", about: "another branch, even a deleted one: all of its threads" },
    { name: "thread", value: "ID", about: "only the thread of the record ID" },
  ],
  exclusive: [["branch", "thread"]],
  load: () => import("../../commands/done"),
};

export const history: CommandSpec = {
  name: "history",
  summary: "read this worktree's ledger of events",
  examples: ["majordomus history --since 2h", "majordomus history --event task.handed_over --limit 5"],
  usage: ["[--task ID] [--event EVENT] [--since WHEN] [--limit N]"],
  details: "Prints the newest events that match, oldest first.",
  flags: [
    { name: "task", value: "ID", about: "only events of this task" },
    { name: "event", value: "EVENT", about: "only task.started, task.handed_over or task.finished, say" },
    { name: "since", value: "WHEN", about: "only since a span ago (30m, 2h, 7d, 4w) or an ISO time" },
    { name: "limit", value: "N", about: "at most N events; 20 by default" },
  ],
  load: () => import("../../commands/history"),
};
