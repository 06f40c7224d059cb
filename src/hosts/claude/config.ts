import { dirname, join, sep } from "node:path";
import type { ConfigEntry, Place, SetupAdapter } from "../setup/entry";
import { groupedItem, HOOK_TIMEOUT, hooksEntry, type HookTable } from "../setup/hooks-entry";
import { skillEntry } from "../setup/instructions";
import { enablesPlugin } from "../setup/json-text";
import { claudeLine } from "../setup/lines";
import { mcpEntry } from "../setup/server-entry";

const TOOLS = "^(Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|Skill|Agent|Task|Workflow|mcp__.*)$";

export const HOOKS: HookTable = {
  host: "claude",
  hooks: {
    SessionStart: { event: "start" },
    UserPromptSubmit: { event: "prompt" },
    Stop: { event: "stop" },
    PreToolUse: { event: "tool", matcher: "mcp__majordomus__.*" },
    PostToolUse: {
      event: "tool",
      matcher: TOOLS,
      formerMatcher:
        "^(Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|ExitPlanMode|TodoWrite|TaskCreate|TaskUpdate|mcp__majordomus__.*)$",
      async: true,
    },
    // A command may change files and then fail.
    PostToolUseFailure: { event: "tool", matcher: TOOLS, async: true },
    StopFailure: { event: "stop" },
    SessionEnd: { event: "stop" },
    PostCompact: { event: "compact" },
  },
  // On Windows it takes Git Bash if it finds one, and else PowerShell.
  lines: { command: claudeLine },
  item: groupedItem(HOOK_TIMEOUT),
};

export const claude: SetupAdapter = {
  programs: ["claude"],
  traces: [".claude", "CLAUDE.md"],
  hasLocalScope: true,
  entries: (place) => [
    hooksEntry(settingsOf(place), place.program, HOOKS),
    serverEntry(place),
    skillEntry(dirname(settingsOf(place))),
  ],
  hasPlugin: (place) => enablesPlugin(settingsOf(place)),
  nextSteps: (scope) =>
    scope === "project" ? ["start it in the project's root, and approve the majordomus MCP server when it asks."] : [],
};

function settingsOf({ scope, root, env }: Place): string {
  const folder = (scope === "user" && env.CLAUDE_CONFIG_DIR) || join(root, ".claude");
  return join(folder, scope === "local" ? "settings.local.json" : "settings.json");
}

function serverEntry({ scope, root, home, env, program, mainRoot = root }: Place): ConfigEntry {
  if (scope === "project") return mcpEntry(join(root, ".mcp.json"), program);
  // As `claude mcp add --scope local` files it.
  const project = scope === "local" ? ["projects", mainRoot.replaceAll(sep, "/")] : [];
  const path = join(env.CLAUDE_CONFIG_DIR || home, ".claude.json");
  return { ...mcpEntry(path, program, { servers: [...project, "mcpServers"] }), isInHome: true };
}
