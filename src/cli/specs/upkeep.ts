import type { CommandSpec } from "../../commands/command";

export const init: CommandSpec = {
  name: "init",
  summary: "write the default policy, to edit and commit (optional)",
  examples: ["majordomus init"],
  usage: [""],
  flags: [],
  load: () => import("../../commands/init"),
};

export const doctor: CommandSpec = {
  name: "doctor",
  summary: "check the store and the vault, and say where all data lies",
  examples: ["majordomus doctor", "majordomus doctor --fix"],
  usage: ["[--fix]"],
  details: "Exits 10 while a fault remains. --fix never deletes a record or touches git's index.",
  flags: [{ name: "fix", about: "mend what is safe to mend" }],
  load: () => import("../../commands/doctor"),
};

export const forget: CommandSpec = {
  name: "forget",
  summary: "remove a record for good, from every worktree and the vault",
  examples: ["majordomus forget c0ffee12", "majordomus forget c0ffee12 0b7d11aa --yes"],
  usage: ["ID... [--yes]", "--unrecorded [--yes]"],
  details: "An ID is a record's file name without .md, a unique prefix of its random suffix, or its path.",
  operands: { name: "ID", least: 0, most: Infinity },
  flags: [
    { name: "unrecorded", about: "remove all that hooks kept of conversations, and the snapshots that have no record" },
    { name: "yes", about: "do not ask first; needed when stdin is not a terminal" },
  ],
  load: () => import("../../commands/forget"),
};

const LISTS = ["ids", "threads", "branches"];

export const completion: CommandSpec = {
  name: "completion",
  summary: "print a script that completes commands, flags, ids and branches in your shell",
  examples: [
    `echo 'eval "$(majordomus completion bash)"' >> ~/.bashrc`,
    `echo 'eval "$(majordomus completion zsh)"' >> ~/.zshrc`,
    "echo 'majordomus completion fish | source' >> ~/.config/fish/config.fish",
  ],
  usage: ["bash|zsh|fish", "ids|threads|branches"],
  details:
    "To spare each new shell a run of Node, save the script to a file, source that, and save it again after an upgrade. " +
    "The scripts call the second form, which prints a word, a tab and its Objective.",
  operands: { name: "SHELL", least: 1, most: 1, choices: ["bash", "zsh", "fish", ...LISTS] },
  flags: [],
  load: ([what = ""]) =>
    LISTS.includes(what) ? import("../../commands/completion-words") : import("../completion-command"),
};
