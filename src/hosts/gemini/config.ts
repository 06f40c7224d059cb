import { join } from "node:path";
import { HOOK_TIMEOUT, type SetupAdapter } from "../config/adapter";
import { groupedEntry, hooksEntry, mcpEntry } from "../config/json-entries";

export const gemini: SetupAdapter = {
  programs: ["gemini"],
  traces: [".gemini", "GEMINI.md"],
  entries: (place) => {
    const base = place.scope === "user" ? place.env.GEMINI_CLI_HOME || place.home : place.root;
    const path = join(base, ".gemini/settings.json");
    const events = { start: "SessionStart", prompt: "BeforeAgent", stop: "AfterAgent" };
    // It alone counts milliseconds.
    return [hooksEntry({ path, host: "gemini", events, entry: groupedEntry(HOOK_TIMEOUT * 1000) }), mcpEntry(path)];
  },
  nextSteps: (scope) => [
    ...(scope === "project" ? ["start it in the project's root, and trust the folder when it asks."] : []),
    '`gemini -p` hides MCP tools unless you allow them, as with "trust": true on the majordomus server.',
  ],
};
