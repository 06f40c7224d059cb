import { join } from "node:path";
import type { SetupAdapter } from "../config/adapter";
import { hooksEntry, mcpEntry } from "../config/json-entries";

export const cursor: SetupAdapter = {
  programs: ["cursor", "cursor-agent"],
  traces: [".cursor", ".cursorrules"],
  entries: (place) => {
    const folder = join(place.scope === "user" ? place.home : place.root, ".cursor");
    return [
      hooksEntry({
        path: join(folder, "hooks.json"),
        host: "cursor",
        events: { start: "sessionStart", stop: "stop" },
        entry: (command) => ({ command }),
        preamble: { version: 1 },
      }),
      mcpEntry(join(folder, "mcp.json")),
    ];
  },
  nextSteps: () => ["enable the majordomus MCP server in its settings. This set-up has not been tested with Cursor."],
};
