import { existsSync } from "node:fs";
import { join } from "node:path";
import { UnfitFile, type ConfigEntry, type SetupAdapter } from "../config/adapter";
import { mcpEntry } from "../config/json-entries";
import { PLUGIN, PLUGIN_MARK } from "./plugin";

export const opencode: SetupAdapter = {
  programs: ["opencode"],
  traces: [".opencode", "opencode.json", "opencode.jsonc"],
  entries: (place) => {
    const folder =
      place.scope === "user" ? join(place.env.XDG_CONFIG_HOME || join(place.home, ".config"), "opencode") : place.root;
    const config = ["opencode.json", "opencode.jsonc"].map((name) => join(folder, name)).find(existsSync);
    return [
      pluginEntry(join(folder, place.scope === "user" ? "" : ".opencode", "plugins/majordomus.js")),
      mcpEntry(config ?? join(folder, "opencode.json"), "mcp", { type: "local", command: ["majordomus", "mcp"] }),
    ];
  },
  nextSteps: () => [],
};

function pluginEntry(path: string): ConfigEntry {
  const isIn = (text: string): boolean => text.startsWith(PLUGIN_MARK);
  return {
    path,
    purpose: "hooks",
    isIn,
    add: (text) => {
      if (text !== undefined && !isIn(text))
        throw new UnfitFile("it is a plugin that `majordomus setup` did not write");
      // Git may have changed its line ends.
      return text?.replaceAll("\r\n", "\n") === PLUGIN ? text : PLUGIN;
    },
    remove: (text) => (isIn(text) ? undefined : text),
  };
}
