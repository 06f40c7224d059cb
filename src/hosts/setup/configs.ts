// Where each host keeps its configuration, and what is ours in it.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { Host } from "../../base/conversation";
import { orElse } from "../../base/failure";
import { objectAt, parseJsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { listFolder, withSlashes } from "../../system/files";
import { homeOf, IS_WINDOWS } from "../../system/process";
import { findProgram } from "../../system/programs";
import { claudeFolder } from "../claude/hooks";
import { codexFolder } from "../codex/hooks";
import { sessionsFolder } from "../copilot/hooks";
import { geminiFolder } from "../gemini/hooks";
import { opencodeFolder } from "../opencode/hooks";
import { PLUGIN, PLUGIN_MARK, PROGRAM_LINE } from "../opencode/plugin";
import { ownFileEntry, readConfig, type ConfigEntry, type Place, type Program, type Scope } from "./entry";
import { hooksEntry } from "./hooks-entry";
import { skillEntry } from "./instructions";
import { valueAt } from "./json-text";
import { parseToml, serverEntry, tomlServerEntry } from "./server-entry";

interface HostConfig {
  /** Paths that show that a project uses it. */
  traces: string[];
  /** Whether it reads a file of the project that is meant for one user. */
  hasLocalScope?: boolean;
  /** Its folder in a project, unless that is `.HOST`. */
  folder?: string;
  userFolder: (env: Environment) => string;
  /** Its hooks come first. */
  entries: (folder: string, place: Place) => ConfigEntry[];
  /** Whether our package is installed there as its plugin, and not turned off. */
  hasPlugin: (folder: string, place: Place) => boolean;
  /** What only the user can do. */
  steps?: (scope: Scope) => (string | false)[];
}

/** How a host names our plugin in its settings, with whichever marketplace or version it came from. */
const PLUGIN_NAME = /^majordomus(@|$)/;

export const CONFIGS: Record<Host, HostConfig> = {
  claude: {
    traces: [".claude", "CLAUDE.md"],
    hasLocalScope: true,
    userFolder: claudeFolder,
    entries: (folder, place) => [
      hooksEntry(settingsIn(folder, place), "claude"),
      claudeServer(place),
      skillEntry(folder, ""),
    ],
    hasPlugin: (folder, place) => enablesPlugin(settingsIn(folder, place)),
    steps: (scope) => [
      scope === "project" && "start it in the project's root, and approve the majordomus MCP server when it asks.",
    ],
  },
  codex: {
    traces: [".codex"],
    userFolder: codexFolder,
    entries: (folder, { root }) => [
      hooksEntry(join(folder, "hooks.json"), "codex"),
      tomlServerEntry(join(folder, "config.toml")),
      skillEntry(root),
    ],
    hasPlugin: (folder) => {
      const plugins = Object.entries(objectAt(parseToml(readConfig(join(folder, "config.toml")) ?? "").plugins));
      return plugins.some(([name, plugin]) => PLUGIN_NAME.test(name) && objectAt(plugin).enabled !== false);
    },
    steps: (scope) => [
      `open it, ${scope === "project" ? "trust this project, " : ""}and review the new hooks with /hooks. ` +
        "Until then they do not run, and `codex exec` skips them without a word.",
    ],
  },
  gemini: {
    traces: [".gemini", "GEMINI.md"],
    userFolder: geminiFolder,
    entries: (folder) => {
      const settings = join(folder, "settings.json");
      return [hooksEntry(settings, "gemini"), serverEntry(settings), skillEntry(dirname(folder))];
    },
    hasPlugin: (folder, { scope }) => scope === "user" && existsSync(join(folder, "extensions/majordomus")),
    steps: (scope) => [
      scope === "project" && "start it in the project's root, and trust the folder when it asks.",
      '`gemini -p` hides MCP tools unless you allow them, as with "trust": true on the majordomus server.',
    ],
  },
  copilot: {
    traces: [".github/copilot-instructions.md", ".github/copilot", ".github/hooks"],
    hasLocalScope: true,
    folder: ".github/copilot",
    userFolder: (env) => dirname(sessionsFolder(env)),
    entries: (folder, place) => {
      const { scope, root } = place;
      if (scope === "local")
        return [hooksEntry(settingsIn(folder, place), "copilot", { preamble: {} }), skillEntry(root)];
      const hooks = join(scope === "user" ? folder : dirname(folder), "hooks/majordomus.json");
      const servers = scope === "user" ? join(folder, "mcp-config.json") : join(root, ".mcp.json");
      return [hooksEntry(hooks, "copilot"), serverEntry(servers), skillEntry(root)];
    },
    hasPlugin: (folder, place) => enablesPlugin(settingsIn(folder, place)),
    steps: (scope) => [
      scope !== "user" && "trust the folder when it asks.",
      scope === "local" &&
        "it has no personal file for one project's MCP servers. `majordomus setup copilot --user` adds ours to all.",
    ],
  },
  opencode: {
    traces: [".opencode", "opencode.json", "opencode.jsonc"],
    hasLocalScope: true,
    userFolder: opencodeFolder,
    entries: (folder, place) => [
      pluginEntry(join(folder, "plugins", place.scope === "local" ? "majordomus.local.js" : "majordomus.js")),
      serverEntry(opencodeSettings(folder, place), ["mcp"]),
      skillEntry(place.root),
    ],
    hasPlugin: (folder, place) => listsPackage(opencodeSettings(folder, place)),
  },
  cursor: {
    traces: [".cursor", ".cursorrules"],
    userFolder: (env) => join(homeOf(env), ".cursor"),
    entries: (folder, { root }) => [
      hooksEntry(join(folder, "hooks.json"), "cursor"),
      serverEntry(join(folder, "mcp.json")),
      skillEntry(root),
    ],
    hasPlugin: (folder) => {
      const cached = listFolder(join(folder, "plugins/cache")).map((marketplace) => `cache/${marketplace}`);
      return ["local", ...cached].some((source) => existsSync(join(folder, "plugins", source, "majordomus")));
    },
    steps: () => ["enable the majordomus MCP server in its settings. This set-up has not been tested with Cursor."],
  },
};

export function entriesOf(host: Host, place: Place): ConfigEntry[] {
  const { hasLocalScope, entries } = CONFIGS[host];
  return place.scope === "local" && !hasLocalScope ? [] : entries(folderOf(host, place), place);
}

/** Settings that we cannot read, their host cannot read either. */
export function hasPlugin(host: Host, place: Place): boolean {
  return orElse(false, () => CONFIGS[host].hasPlugin(folderOf(host, place), place));
}

/** A program that committed hooks need, if PATH lacks it, or has it only by a shell's start-up files, as with nvm. */
export function troubleOnPath(env: Environment): { program: string; isMissing: boolean } | undefined {
  const paths = new Map(["majordomus", "node"].map((name) => [name, findProgram(name, env)]));
  for (const [name, path] of paths) if (path === undefined) return { program: name, isMissing: true };
  const folders = IS_WINDOWS ? [] : [homeOf(env) + sep, "/opt/homebrew/", "/home/linuxbrew/"];
  const program = [...paths.values()].find((path) => folders.some((folder) => path?.startsWith(folder)));
  return program === undefined ? undefined : { program, isMissing: false };
}

function folderOf(host: Host, { scope, root, env }: Place): string {
  return scope === "user" ? CONFIGS[host].userFolder(env) : join(root, CONFIGS[host].folder ?? `.${host}`);
}

/** Claude Code and Copilot name their settings, and list their plugins, alike. */
function settingsIn(folder: string, { scope }: Place): string {
  return join(folder, scope === "local" ? "settings.local.json" : "settings.json");
}

function enablesPlugin(settings: string): boolean {
  const plugins = objectAt(valueAt(readConfig(settings) ?? "", ["enabledPlugins"]));
  return Object.entries(plugins).some(([name, isOn]) => PLUGIN_NAME.test(name) && isOn);
}

function claudeServer({ scope, root, checkout, env }: Place): ConfigEntry {
  if (scope === "project") return serverEntry(join(root, ".mcp.json"));
  // As `claude mcp add --scope local` files it: under the main worktree.
  const main = checkout && (basename(checkout.commonDir) === ".git" ? dirname(checkout.commonDir) : root);
  const project = main ? ["projects", withSlashes(main)] : [];
  return serverEntry(join(env.CLAUDE_CONFIG_DIR || homeOf(env), ".claude.json"), [...project, "mcpServers"]);
}

function opencodeSettings(folder: string, { scope, root }: Place): string {
  const path = join(scope === "project" ? root : folder, "opencode.json");
  return [path, `${path}c`].find(existsSync) ?? path;
}

/** OpenCode lists a package by its name or by its folder, alone or with options. */
function listsPackage(settings: string): boolean {
  return [valueAt(readConfig(settings) ?? "", ["plugin"])].flat(2).some((spec) => {
    if (typeof spec !== "string") return false;
    const folder = spec.startsWith("file:") ? fileURLToPath(spec) : resolve(dirname(settings), spec);
    return (
      PLUGIN_NAME.test(spec) || parseJsonObject(readConfig(join(folder, "package.json")) ?? "")?.name === "majordomus"
    );
  });
}

function pluginEntry(path: string): ConfigEntry {
  const write = (program?: Program): string =>
    PLUGIN.replace(PROGRAM_LINE, () => `const installed = ${JSON.stringify(program ?? null)};`);
  return {
    ...ownFileEntry(path, RegExp(`^${PLUGIN_MARK}`), write),
    programIn: (text) => {
      const { node, script } = parseJsonObject(PROGRAM_LINE.exec(text)?.[1] ?? "") ?? {};
      return typeof node === "string" && typeof script === "string" ? { node, script } : undefined;
    },
  };
}
