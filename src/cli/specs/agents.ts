import { HOOK_EVENTS, HOSTS } from "../../base/conversation";
import type { CommandSpec } from "../../commands/command";

export const setup: CommandSpec = {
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
  load: () => import("../../commands/setup"),
};

export const hook: CommandSpec = {
  name: "hook",
  summary: "answer a host's hook; `setup` installs the calls",
  examples: [`echo '{"session_id":"1"}' | majordomus hook start --host claude`],
  usage: ["EVENT --host HOST"],
  details:
    "An EVENT is start (gives the briefing), prompt (a turn begins), tool (after an edit or a shell call; asks for " +
    "a handover when the context is nearly full), stop (a turn ends; may ask for a handover) or compact. " +
    "It reads the host's JSON on stdin, prints only what that host accepts, and always exits 0. " +
    "`majordomus doctor` reports a hook that failed.",
  operands: { name: "EVENT", least: 1, most: 1, choices: HOOK_EVENTS },
  flags: [{ name: "host", value: "HOST", about: "the host that calls", choices: HOSTS }],
  load: () => import("../../commands/hook"),
};

export const mcp: CommandSpec = {
  name: "mcp",
  summary: "serve the handover tools to a coding agent, over MCP on stdin and stdout",
  examples: ["claude mcp add majordomus -- majordomus mcp", "majordomus mcp --repo ~/shop"],
  usage: [""],
  details:
    "The agent's host starts it; `majordomus setup` writes that configuration. It serves the repository that it is " +
    "started in, and ends when stdin does.",
  flags: [],
  load: () => import("../../mcp/command"),
};
