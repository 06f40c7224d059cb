import type { CommandSpec } from "../spec";

export const completion: CommandSpec = {
  name: "completion",
  summary: "print a script that completes commands and flags in your shell",
  examples: [
    `echo 'eval "$(majordomus completion bash)"' >> ~/.bashrc`,
    `echo 'eval "$(majordomus completion zsh)"' >> ~/.zshrc`,
    "echo 'majordomus completion fish | source' >> ~/.config/fish/config.fish",
  ],
  usage: ["bash|zsh|fish"],
  details:
    "To spare each new shell a run of Node, save the script to a file, source that, and save it again after an upgrade.",
  operands: { name: "SHELL", least: 1, most: 1, choices: ["bash", "zsh", "fish"] },
  flags: [],
  load: () => import("../commands/completion"),
};
