import { join } from "node:path";
import { HOOK_TIMEOUT, type SetupAdapter } from "./adapter";
import { groupedEntry, hooksPiece, mcpPiece } from "./json-pieces";

export const claude: SetupAdapter = {
  programs: ["claude"],
  traces: [".claude", "CLAUDE.md"],
  pieces: (place) => {
    const moved = place.scope === "user" ? place.env.CLAUDE_CONFIG_DIR : undefined;
    const base = place.scope === "user" ? place.home : place.root;
    return [
      hooksPiece({
        path: join(moved || join(base, ".claude"), "settings.json"),
        host: "claude",
        events: { start: "SessionStart", prompt: "UserPromptSubmit", stop: "Stop" },
        entry: groupedEntry(HOOK_TIMEOUT),
      }),
      mcpPiece(join(moved || base, place.scope === "user" ? ".claude.json" : ".mcp.json")),
    ];
  },
  nextSteps: (scope) =>
    scope === "project" ? ["start it in the project's root, and approve the majordomus MCP server when it asks."] : [],
};
