import { join } from "node:path";
import { HOOK_TIMEOUT, hookCall, type SetupAdapter } from "../config/adapter";
import { hooksEntry, mcpEntry } from "../config/json-entries";

export const copilot: SetupAdapter = {
  programs: ["copilot"],
  traces: [".github/copilot-instructions.md", ".github/copilot", ".github/hooks"],
  entries: (place) => {
    const folder =
      place.scope === "user" ? place.env.COPILOT_HOME || join(place.home, ".copilot") : join(place.root, ".github");
    return [
      hooksEntry({
        path: join(folder, "hooks/majordomus.json"),
        host: "copilot",
        events: { start: "sessionStart", prompt: "userPromptSubmitted", stop: "agentStop" },
        entry: (bash, event) => ({
          type: "command",
          bash,
          powershell: `if (Get-Command majordomus -ErrorAction Ignore) { ${hookCall(event, "copilot")} }; exit 0`,
          timeoutSec: HOOK_TIMEOUT,
        }),
        preamble: { version: 1 },
      }),
      mcpEntry(place.scope === "user" ? join(folder, "mcp-config.json") : join(place.root, ".mcp.json")),
    ];
  },
  nextSteps: (scope) => (scope === "project" ? ["trust the folder when it asks."] : []),
};
