import type { CommandSpec } from "../spec";
import * as agents from "./agents";
import * as board from "./board";
import * as handover from "./handover";
import * as lookup from "./lookup";
import * as mcp from "./mcp";
import * as tasks from "./tasks";
import * as transfer from "./transfer";
import * as upkeep from "./upkeep";

const completion: CommandSpec = {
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
  load: async () => (await import("../commands/completion")).completionOf(everySpec()),
};

/** The list in all.ts holds this command too, so importing it would be a cycle. */
function everySpec(): CommandSpec[] {
  const files: Record<string, CommandSpec | CommandSpec[]>[] = [
    handover,
    tasks,
    board,
    lookup,
    agents,
    mcp,
    transfer,
    upkeep,
  ];
  return [...new Set([...files.flatMap((file) => Object.values(file).flat()), completion])];
}

export const completionCommands: CommandSpec[] = [completion];
