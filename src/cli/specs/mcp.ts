import type { CommandSpec } from "../spec";

const mcp: CommandSpec = {
  name: "mcp",
  summary: "serve the handover tools to a coding agent, over MCP on stdin and stdout",
  examples: ["claude mcp add majordomus -- majordomus mcp", "majordomus mcp --repo ~/shop"],
  usage: [""],
  details:
    "The agent's host starts it; `majordomus setup` writes that configuration. It serves the repository that it is " +
    "started in, and ends when stdin does.",
  flags: [],
  load: () => import("../commands/mcp"),
};

export const mcpCommands: CommandSpec[] = [mcp];
