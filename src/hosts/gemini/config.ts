import { join } from "node:path";
import { HOOK_TIMEOUT, type SetupAdapter } from "../setup/entry";
import { groupedItem, hooksEntry, type Hook } from "../setup/hooks-entry";
import { skillEntry } from "../setup/instructions";
import { eitherShellLine } from "../setup/lines";
import { mcpEntry } from "../setup/server-entry";

// Only a tool's event takes a matcher: on any other, Gemini would compare it as plain text.
const HOOKS: Record<string, Hook> = {
  SessionStart: { event: "start" },
  BeforeAgent: { event: "prompt" },
  AfterAgent: { event: "stop" },
  AfterTool: {
    event: "tool",
    matcher: "^(write_file|replace|run_shell_command|write_todos|exit_plan_mode|mcp_majordomus_.*)$",
  },
  // It also fires before every request, as `auto`.
  PreCompress: { event: "compact", matcher: "manual" },
  SessionEnd: { event: "stop" },
};

export const gemini: SetupAdapter = {
  programs: ["gemini"],
  traces: [".gemini", "GEMINI.md"],
  hasLocalScope: false,
  entries: ({ scope, root, env, program }) => {
    const base = (scope === "user" && env.GEMINI_CLI_HOME) || root;
    const path = join(base, ".gemini/settings.json");
    // It alone counts milliseconds.
    const item = groupedItem(HOOK_TIMEOUT * 1000);
    return [
      hooksEntry({ path, host: "gemini", program, hooks: HOOKS, lines: { command: eitherShellLine }, item }),
      mcpEntry(path, program),
      skillEntry(join(base, ".agents")),
    ];
  },
  nextSteps: (scope) => [
    ...(scope === "project" ? ["start it in the project's root, and trust the folder when it asks."] : []),
    '`gemini -p` hides MCP tools unless you allow them, as with "trust": true on the majordomus server.',
  ],
};
