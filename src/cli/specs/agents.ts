import { HOSTS } from "../../base/hosts";
import type { CommandSpec } from "../spec";

const setup: CommandSpec = {
  name: "setup",
  summary: "connect coding agents: install the hooks, the MCP server and a skill",
  examples: [
    "majordomus setup",
    "majordomus setup claude codex --user",
    "majordomus setup claude --local",
    "majordomus setup --instructions",
    "majordomus setup --remove --dry-run",
  ],
  usage: ["[HOST...] [--user | --local] [--remove] [--dry-run]", "[HOST...] --instructions [--remove] [--dry-run]"],
  details:
    `A HOST is one of ${HOSTS.join(", ")}. With none, the hosts found in the project or on PATH are set up. ` +
    "Every other setting is kept, and no permission or trust is granted. Run it again after an upgrade. " +
    "`git config majordomus.hooks false` turns the hooks off in one repository.",
  operands: { name: "HOST", least: 0, most: Infinity, choices: HOSTS },
  flags: [
    { name: "user", about: "change your own configuration, which every repository and worktree reads" },
    { name: "local", about: "only for you and only here, with nothing to commit" },
    { name: "instructions", about: "for any other agent: a short block in AGENTS.md, and the skill" },
    { name: "remove", about: "take out what setup put in; with no HOST, all of it" },
    { name: "dry-run", about: "show the change, and write nothing" },
  ],
  exclusive: [
    ["user", "instructions"],
    ["user", "local"],
    ["local", "instructions"],
  ],
  load: () => import("../commands/setup"),
};

export const agentCommands: CommandSpec[] = [setup];
