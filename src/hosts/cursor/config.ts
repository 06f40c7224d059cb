import { join } from "node:path";
import type { SetupAdapter } from "../setup/entry";
import { hooksEntry, type Hook } from "../setup/hooks-entry";
import { sharedSkillEntry } from "../setup/instructions";
import { wrappedLine } from "../setup/lines";
import { mcpEntry } from "../setup/server-entry";

const HOOKS: Record<string, Hook> = {
  sessionStart: { event: "start" },
  stop: { event: "stop" },
  beforeSubmitPrompt: { event: "prompt" },
  afterFileEdit: { event: "tool" },
  postToolUse: { event: "tool", matcher: "Shell|Write|MCP:.*" },
  afterAgentResponse: { event: "tool" },
  preCompact: { event: "compact" },
  sessionEnd: { event: "stop" },
};

export const cursor: SetupAdapter = {
  programs: ["cursor", "cursor-agent"],
  traces: [".cursor", ".cursorrules"],
  hasLocalScope: false,
  entries: (place) => [
    hooksEntry({
      path: join(place.root, ".cursor/hooks.json"),
      host: "cursor",
      program: place.program,
      hooks: HOOKS,
      lines: { command: wrappedLine },
      item: (lines, { matcher }) => ({ ...lines, matcher }),
      preamble: { version: 1 },
    }),
    mcpEntry(join(place.root, ".cursor/mcp.json"), place.program),
    sharedSkillEntry(place),
  ],
  nextSteps: () => ["enable the majordomus MCP server in its settings. This set-up has not been tested with Cursor."],
};
