import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseJsonObject } from "../../base/json";
import { ownFileEntry, type ConfigEntry, type Program, type SetupAdapter } from "../setup/entry";
import { sharedSkillEntry } from "../setup/instructions";
import { mcpEntry, type McpFormat } from "../setup/server-entry";
import { PLUGIN, PLUGIN_MARK } from "./plugin";

/** The plugin's line that names the program. */
const PROGRAM_LINE = /^const installed = (.*);$/m;
const MCP_FORMAT: McpFormat = {
  servers: ["mcp"],
  server: (command) => ({ type: "local", command }),
  allowsTrailingCommas: true,
};

export const opencode: SetupAdapter = {
  programs: ["opencode"],
  traces: [".opencode", "opencode.json", "opencode.jsonc"],
  hasLocalScope: true,
  entries: (place) => {
    const { scope, root, env, program } = place;
    const folder =
      scope === "user" ? join(env.XDG_CONFIG_HOME || join(root, ".config"), "opencode") : join(root, ".opencode");
    const config = join(scope === "project" ? root : folder, "opencode.json");
    return [
      pluginEntry(join(folder, "plugins", scope === "local" ? "majordomus.local.js" : "majordomus.js"), program),
      mcpEntry([config, `${config}c`].find(existsSync) ?? config, program, MCP_FORMAT),
      sharedSkillEntry(place),
    ];
  },
  nextSteps: () => [],
};

function pluginEntry(path: string, program: Program | undefined): ConfigEntry {
  return ownFileEntry({
    path,
    purpose: "hooks",
    noun: "plugin",
    content: PLUGIN.replace(PROGRAM_LINE, () => `const installed = ${JSON.stringify(program ?? null)};`),
    isIn: (text) => text.startsWith(PLUGIN_MARK),
    programIn: (text) => {
      const { node, script } = parseJsonObject(PROGRAM_LINE.exec(text)?.[1] ?? "") ?? {};
      return typeof node === "string" && typeof script === "string" ? { node, script } : undefined;
    },
  });
}
