import { join } from "node:path";
import type { SetupAdapter } from "./adapter";
import { hooksPiece, mcpPiece } from "./json-pieces";

export const cursor: SetupAdapter = {
  programs: ["cursor", "cursor-agent"],
  traces: [".cursor", ".cursorrules"],
  pieces: (place) => {
    const folder = join(place.scope === "user" ? place.home : place.root, ".cursor");
    return [
      hooksPiece({
        path: join(folder, "hooks.json"),
        host: "cursor",
        events: { start: "sessionStart", stop: "stop" },
        entry: (command) => ({ command }),
        preamble: { version: 1 },
      }),
      mcpPiece(join(folder, "mcp.json")),
    ];
  },
  nextSteps: () => ["enable the majordomus MCP server in its settings. This set-up has not been tested with Cursor."],
};
