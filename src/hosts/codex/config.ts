import { join } from "node:path";
import { objectAt } from "../../base/text";
import { PLUGIN_NAME, readConfig, type Place, type SetupAdapter } from "../setup/entry";
import { groupedItem, HOOK_TIMEOUT, hooksEntry, type HookTable } from "../setup/hooks-entry";
import { sharedSkillEntry } from "../setup/instructions";
import { posixLine, powershellLine } from "../setup/lines";
import { parseToml, tomlMcpEntry } from "../setup/server-entry";

export const HOOKS: HookTable = {
  host: "codex",
  hooks: {
    SessionStart: { event: "start" },
    UserPromptSubmit: { event: "prompt" },
    Stop: { event: "stop" },
    PostToolUse: {
      event: "tool",
      matcher: "^(Bash|apply_patch|mcp__.*)$",
      formerMatcher: "^(Bash|apply_patch|update_plan)$",
      async: true,
    },
    SubagentStop: { event: "stop" },
    // It warns of a longer one at each start.
    Interrupt: { event: "stop", timeout: 3 },
    SessionEnd: { event: "stop", timeout: 3 },
  },
  // A review covers only the line for the system that it runs on.
  lines: { command: posixLine, commandWindows: powershellLine },
  item: groupedItem(HOOK_TIMEOUT),
};

export const codex: SetupAdapter = {
  programs: ["codex"],
  traces: [".codex"],
  hasLocalScope: false,
  entries: (place) => [
    hooksEntry(join(folderOf(place), "hooks.json"), place.program, HOOKS),
    tomlMcpEntry(join(folderOf(place), "config.toml"), place.program),
    sharedSkillEntry(place),
  ],
  hasPlugin: (place) => {
    const plugins = objectAt(parseToml(readConfig(join(folderOf(place), "config.toml")) ?? "").plugins);
    return Object.entries(plugins).some(([key, plugin]) => PLUGIN_NAME.test(key) && objectAt(plugin).enabled !== false);
  },
  nextSteps: (scope) => [
    `open it, ${scope === "project" ? "trust this project, " : ""}and review the new hooks with /hooks. ` +
      "Until then they do not run, and `codex exec` skips them without a word.",
  ],
};

function folderOf({ scope, root, env }: Place): string {
  return (scope === "user" && env.CODEX_HOME) || join(root, ".codex");
}
