import { join } from "node:path";
import type { Place, SetupAdapter } from "../setup/entry";
import { HOOK_TIMEOUT, hooksEntry, type HookTable } from "../setup/hooks-entry";
import { sharedSkillEntry } from "../setup/instructions";
import { enablesPlugin } from "../setup/json-text";
import { posixLine, powershellLine } from "../setup/lines";
import { mcpEntry } from "../setup/server-entry";

// It names an MCP tool SERVER-TOOL.
const TOOLS = "create|edit|str_replace_editor|apply_patch|(write_)?(bash|powershell)|task|.+-.+";

export const HOOKS: HookTable = {
  host: "copilot",
  hooks: {
    sessionStart: { event: "start" },
    userPromptSubmitted: { event: "prompt" },
    agentStop: { event: "stop" },
    postToolUse: { event: "tool", matcher: TOOLS, formerMatcher: "create|edit|apply_patch|bash|powershell" },
    errorOccurred: { event: "stop" },
    sessionEnd: { event: "stop" },
    preCompact: { event: "compact" },
  },
  lines: { bash: posixLine, powershell: powershellLine },
  item: (call, { matcher }) => ({ type: "command", matcher, ...call, timeoutSec: HOOK_TIMEOUT }),
  preamble: { version: 1 },
};

export const copilot: SetupAdapter = {
  programs: ["copilot"],
  traces: [".github/copilot-instructions.md", ".github/copilot", ".github/hooks"],
  hasLocalScope: true,
  entries: (place) => {
    const { scope, root, program } = place;
    const skill = sharedSkillEntry(place);
    if (scope === "local") return [hooksEntry(settingsOf(place), program, { ...HOOKS, preamble: {} }), skill];
    const folder = folderOf(place);
    const servers = scope === "user" ? join(folder, "mcp-config.json") : join(root, ".mcp.json");
    return [hooksEntry(join(folder, "hooks/majordomus.json"), program, HOOKS), mcpEntry(servers, program), skill];
  },
  hasPlugin: (place) => enablesPlugin(settingsOf(place)),
  nextSteps: (scope) => [
    ...(scope === "user" ? [] : ["trust the folder when it asks."]),
    ...(scope === "local"
      ? ["it has no personal file for one project's MCP servers. `majordomus setup copilot --user` adds ours to all."]
      : []),
  ],
};

function folderOf({ scope, root, env }: Place): string {
  return scope === "user" ? env.COPILOT_HOME || join(root, ".copilot") : join(root, ".github");
}

function settingsOf(place: Place): string {
  const names = { user: "settings.json", project: "copilot/settings.json", local: "copilot/settings.local.json" };
  return join(folderOf(place), names[place.scope]);
}
