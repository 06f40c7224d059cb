import { join } from "node:path";
import { HOOK_TIMEOUT, type SetupAdapter } from "../config/adapter";
import { groupedEntry, hooksEntry, mcpEntry } from "../config/json-entries";

export const claude: SetupAdapter = {
  programs: ["claude"],
  traces: [".claude", "CLAUDE.md"],
  entries: (place) => {
    const moved = place.scope === "user" ? place.env.CLAUDE_CONFIG_DIR : undefined;
    const base = place.scope === "user" ? place.home : place.root;
    return [
      hooksEntry({
        path: join(moved || join(base, ".claude"), "settings.json"),
        host: "claude",
        events: { start: "SessionStart", prompt: "UserPromptSubmit", stop: "Stop" },
        entry: groupedEntry(HOOK_TIMEOUT),
      }),
      mcpEntry(join(moved || base, place.scope === "user" ? ".claude.json" : ".mcp.json")),
    ];
  },
  nextSteps: (scope) =>
    scope === "project" ? ["start it in the project's root, and approve the majordomus MCP server when it asks."] : [],
};
