import { existsSync } from "node:fs";
import { join } from "node:path";
import type { SetupAdapter } from "../setup/entry";
import { groupedItem, HOOK_TIMEOUT, hooksEntry, type HookTable } from "../setup/hooks-entry";
import { skillEntry } from "../setup/instructions";
import { eitherShellLine } from "../setup/lines";
import { mcpEntry } from "../setup/server-entry";

export const HOOKS: HookTable = {
  host: "gemini",
  // Only a tool's event takes a regular expression: on any other, Gemini compares a matcher as plain text.
  hooks: {
    SessionStart: { event: "start" },
    BeforeAgent: { event: "prompt" },
    AfterAgent: { event: "stop" },
    AfterTool: {
      event: "tool",
      matcher: "^(write_file|replace|run_shell_command|invoke_agent|mcp_.*|discovered_tool_.*)$",
      formerMatcher: "^(write_file|replace|run_shell_command|write_todos|exit_plan_mode|mcp_majordomus_.*)$",
    },
    // It also fires before every request, as `auto`.
    PreCompress: { event: "compact", matcher: "manual" },
    SessionEnd: { event: "stop" },
  },
  lines: { command: eitherShellLine },
  // It alone counts milliseconds.
  item: groupedItem(HOOK_TIMEOUT * 1000),
};

export const gemini: SetupAdapter = {
  programs: ["gemini"],
  traces: [".gemini", "GEMINI.md"],
  hasLocalScope: false,
  entries: ({ scope, root, env, program }) => {
    const base = (scope === "user" && env.GEMINI_CLI_HOME) || root;
    const path = join(base, ".gemini/settings.json");
    return [hooksEntry(path, program, HOOKS), mcpEntry(path, program), skillEntry(join(base, ".agents"))];
  },
  hasPlugin: ({ scope, root, env }) =>
    scope === "user" && existsSync(join(env.GEMINI_CLI_HOME || root, ".gemini/extensions/majordomus")),
  nextSteps: (scope) => [
    ...(scope === "project" ? ["start it in the project's root, and trust the folder when it asks."] : []),
    '`gemini -p` hides MCP tools unless you allow them, as with "trust": true on the majordomus server.',
  ],
};
