import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseJsonObject } from "../../base/text";
import {
  ownFileEntry,
  PLUGIN_NAME,
  type ConfigEntry,
  type Place,
  type Program,
  type SetupAdapter,
} from "../setup/entry";
import { sharedSkillEntry } from "../setup/instructions";
import { settingIn } from "../setup/json-text";
import { mcpEntry, type McpFormat } from "../setup/server-entry";
import { PLUGIN, PLUGIN_MARK, PROGRAM_LINE } from "./plugin";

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
    const name = place.scope === "local" ? "majordomus.local.js" : "majordomus.js";
    return [
      pluginEntry(join(folderOf(place), "plugins", name), place.program),
      mcpEntry(settingsOf(place), place.program, MCP_FORMAT),
      sharedSkillEntry(place),
    ];
  },
  // It lists a package by its name or by its folder, alone or with options.
  hasPlugin: (place) =>
    [settingIn(settingsOf(place), ["plugin"])].flat(2).some((spec) => {
      if (typeof spec !== "string") return false;
      const folder = spec.startsWith("file:") ? fileURLToPath(spec) : resolve(dirname(settingsOf(place)), spec);
      return PLUGIN_NAME.test(spec) || settingIn(join(folder, "package.json"), ["name"]) === "majordomus";
    }),
  nextSteps: () => [],
};

function folderOf({ scope, root, env }: Place): string {
  return scope === "user" ? join(env.XDG_CONFIG_HOME || join(root, ".config"), "opencode") : join(root, ".opencode");
}

function settingsOf(place: Place): string {
  const path = join(place.scope === "project" ? place.root : folderOf(place), "opencode.json");
  return [path, `${path}c`].find(existsSync) ?? path;
}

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
