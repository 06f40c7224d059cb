import { join } from "node:path";
import { HOOK_TIMEOUT, type SetupAdapter } from "../setup/entry";
import { hooksEntry, type Hook } from "../setup/hooks-entry";
import { sharedSkillEntry } from "../setup/instructions";
import { posixLine, powershellLine } from "../setup/lines";
import { mcpEntry } from "../setup/server-entry";

const HOOKS: Record<string, Hook> = {
  sessionStart: { event: "start" },
  userPromptSubmitted: { event: "prompt" },
  agentStop: { event: "stop" },
  postToolUse: { event: "tool", matcher: "create|edit|apply_patch|bash|powershell" },
  errorOccurred: { event: "stop" },
  sessionEnd: { event: "stop" },
  preCompact: { event: "compact" },
};

export const copilot: SetupAdapter = {
  programs: ["copilot"],
  traces: [".github/copilot-instructions.md", ".github/copilot", ".github/hooks"],
  hasLocalScope: true,
  entries: (place) => {
    const { scope, root, env, program } = place;
    const folder = scope === "user" ? env.COPILOT_HOME || join(root, ".copilot") : join(root, ".github");
    const servers = scope === "user" ? join(folder, "mcp-config.json") : join(root, ".mcp.json");
    const isLocal = scope === "local";
    return [
      hooksEntry({
        path: join(folder, isLocal ? "copilot/settings.local.json" : "hooks/majordomus.json"),
        host: "copilot",
        program,
        hooks: HOOKS,
        lines: { bash: posixLine, powershell: powershellLine },
        item: (lines, { matcher }) => ({ type: "command", matcher, ...lines, timeoutSec: HOOK_TIMEOUT }),
        preamble: isLocal ? {} : { version: 1 },
      }),
      ...(isLocal ? [] : [mcpEntry(servers, program)]),
      sharedSkillEntry(place),
    ];
  },
  nextSteps: (scope) => [
    ...(scope === "user" ? [] : ["trust the folder when it asks."]),
    ...(scope === "local"
      ? ["it has no personal file for one project's MCP servers. `majordomus setup copilot --user` adds ours to all."]
      : []),
  ],
};
