import type { CommandSpec } from "../spec";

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
    LISTS.includes(what) ? import("../commands/completion-words") : import("../commands/completion"),
};
