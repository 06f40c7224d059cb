import { existsSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../system/files";
import type { SetupAdapter } from "../setup/entry";
import { hooksEntry, type HookTable } from "../setup/hooks-entry";
import { sharedSkillEntry } from "../setup/instructions";
import { cursorLine } from "../setup/lines";
import { mcpEntry } from "../setup/server-entry";

const TOOLS = "Shell|Write|Delete|Task|MCP:.*";

export const HOOKS: HookTable = {
  host: "cursor",
  hooks: {
    sessionStart: { event: "start" },
    stop: { event: "stop" },
    beforeSubmitPrompt: { event: "prompt" },
    afterFileEdit: { event: "tool" },
    postToolUse: { event: "tool", matcher: TOOLS, formerMatcher: "Shell|Write|MCP:.*" },
    // A command may change files and then fail.
    postToolUseFailure: { event: "tool", matcher: TOOLS },
    afterAgentResponse: { event: "tool" },
    preCompact: { event: "compact" },
    sessionEnd: { event: "stop" },
  },
  lines: { command: cursorLine },
  item: (call, { matcher }) => ({ ...call, matcher }),
  preamble: { version: 1 },
};

export const cursor: SetupAdapter = {
  programs: ["cursor", "cursor-agent"],
  traces: [".cursor", ".cursorrules"],
  hasLocalScope: false,
  entries: (place) => [
    hooksEntry(join(place.root, ".cursor/hooks.json"), place.program, HOOKS),
    mcpEntry(join(place.root, ".cursor/mcp.json"), place.program),
    sharedSkillEntry(place),
  ],
  hasPlugin: ({ root }) => {
    const [local, cache] = [join(root, ".cursor/plugins/local"), join(root, ".cursor/plugins/cache")];
    const folders = [local, ...listFolder(cache).map((marketplace) => join(cache, marketplace))];
    return folders.some((folder) => existsSync(join(folder, "majordomus")));
  },
  nextSteps: () => ["enable the majordomus MCP server in its settings. This set-up has not been tested with Cursor."],
};
