// Writes the files that make the package a plugin of each host, from the tables that `setup` uses.
import { build } from "esbuild";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SCRIPT = "dist/majordomus.js";
const TABLES = `
  export { HOOK_TABLES, hooksOf } from "./setup/hook-tables";
  export { PLUGIN, PROGRAM_LINE } from "./opencode/plugin";
  export { PLUGIN_SKILL } from "./setup/instructions";`;

async function loadTables(root) {
  const { outputFiles } = await build({
    stdin: { contents: TABLES, resolveDir: join(root, "src/hosts") },
    bundle: true,
    write: false,
    platform: "node",
    format: "esm",
    mainFields: ["module", "main"],
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`);
}

/** `call` makes the part of a handler that starts us, from the words that follow `majordomus`. */
function hookFile({ HOOK_TABLES, hooksOf }, host, call) {
  const table = HOOK_TABLES[host];
  const lists = hooksOf(table).map((hook) => [
    hook.name,
    [table.item(call(["hook", hook.verb, "--host", host], hook), hook)],
  ]);
  return { ...table.preamble, hooks: Object.fromEntries(lists) };
}

// Each host has its own variable for the plugin's folder.
const scriptIn = (variable) => `\${${variable}}/${SCRIPT}`;
const lineIn = (variable, args) => `node "${scriptIn(variable)}" ${args.join(" ")}`;
const serverIn = (variable, more) => ({ majordomus: { command: "node", args: [scriptIn(variable), "mcp"], ...more } });

/** The hooks that Claude Code sends to the running server: see src/mcp/hook-tool.ts. It cannot at a start or an end. */
const SERVED_EVENTS = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"];
const placeholders = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, `\${${name}}`]));
const SERVED_FIELDS = {
  text: placeholders(`hook_event_name session_id cwd transcript_path permission_mode agent_id prompt tool_name
    tool_use_id last_assistant_message error`),
  json: placeholders("context_window tool_input tool_response stop_hook_active"),
};

function claudeFiles(tables, about) {
  const file = hookFile(tables, "claude", (args, { name, verb }) =>
    SERVED_EVENTS.includes(name)
      ? {
          type: "mcp_tool",
          server: "plugin:majordomus:majordomus",
          tool: "hook",
          input: { event: verb, ...SERVED_FIELDS },
        }
      : { command: "node", args: [scriptIn("CLAUDE_PLUGIN_ROOT"), ...args] },
  );
  file.hooks.PreToolUse[0].matcher = "mcp__plugin_majordomus_majordomus__.*";
  // The server answers in a few milliseconds, and a hook that is waited for cannot come after its turn's stop.
  for (const name of SERVED_EVENTS) delete file.hooks[name][0].hooks[0].async;
  return {
    ".claude-plugin/plugin.json": {
      ...about,
      hooks: "./.claude-plugin/hooks.json",
      mcpServers: serverIn("CLAUDE_PLUGIN_ROOT"),
    },
    ".claude-plugin/hooks.json": file,
    // Claude Code puts this folder on its shell's PATH.
    "bin/majordomus": `#!/usr/bin/env node\nrequire("../${SCRIPT}");\n`,
  };
}

function codexFiles(tables, about) {
  // Codex fills in no variable for a server, and one that is started in the plugin's folder cannot know the project.
  // So the server is started in the project, and looks for the copy that Codex keeps, whichever marketplace it is from.
  const launcher = `const { existsSync, readdirSync } = require("fs"), { join } = require("path");
    const cache = join(process.env.CODEX_HOME || join(require("os").homedir(), ".codex"), "plugins/cache");
    const copies = readdirSync(cache).map((market) => join(cache, market, "${about.name}/${about.version}/${SCRIPT}"));
    require(copies.find((copy) => existsSync(copy)));`;
  const server = { command: "node", args: ["-e", launcher, "majordomus", "mcp"], env_vars: ["CODEX_HOME"] };
  return {
    ".codex-plugin/plugin.json": {
      ...about,
      skills: "./skills/",
      hooks: "./.codex-plugin/hooks.json",
      mcpServers: "./.codex-plugin/mcp.json",
    },
    ".codex-plugin/hooks.json": hookFile(tables, "codex", (args) => ({ command: lineIn("PLUGIN_ROOT", args) })),
    ".codex-plugin/mcp.json": { mcpServers: { majordomus: server } },
  };
}

function copilotFiles(tables, about) {
  const call = (args) => ({ bash: lineIn("PLUGIN_ROOT", args), powershell: lineIn("PLUGIN_ROOT", args) });
  return {
    ".github/plugin/plugin.json": {
      ...about,
      hooks: "./.github/plugin/hooks.json",
      // It would otherwise start the server in the plugin's folder.
      mcpServers: serverIn("PLUGIN_ROOT", { cwd: "." }),
    },
    ".github/plugin/hooks.json": hookFile(tables, "copilot", call),
  };
}

function cursorFiles(tables, about) {
  return {
    ".cursor-plugin/plugin.json": {
      ...about,
      hooks: "./.cursor-plugin/hooks.json",
      mcpServers: serverIn("CURSOR_PLUGIN_ROOT"),
    },
    ".cursor-plugin/hooks.json": hookFile(tables, "cursor", (args) => ({
      command: lineIn("CURSOR_PLUGIN_ROOT", args),
    })),
  };
}

function geminiFiles(tables, { name, version, description }) {
  const call = (args) => ({
    // Gemini takes the status of a missing Node for a refusal, and tries again without end.
    command: `${lineIn("extensionPath", args)}; exit 0`,
    // Claude Code reads this file too, and skips a start's or an end's hook that has a condition. Gemini knows none.
    if: "OnlyForGemini",
  });
  return {
    "gemini-extension.json": { name, version, description, mcpServers: serverIn("extensionPath") },
    "hooks/hooks.json": hookFile(tables, "gemini", call),
  };
}

/** OpenCode has no manifest. It loads the package's `./server`, which adds the MCP server and the skill itself. */
function opencodeFiles({ PLUGIN, PROGRAM_LINE }) {
  const relay = PLUGIN.slice(PLUGIN.indexOf("\n") + 1)
    .replace(PROGRAM_LINE, `const installed = { node: "node", script: inPackage("${SCRIPT}") };`)
    .replace("export const", "const");
  return {
    "dist/opencode.mjs": `import { fileURLToPath } from "node:url";
const inPackage = (path) => fileURLToPath(new URL("../" + path, import.meta.url));
${relay}
const config = async (settings) => {
  (settings.mcp ??= {}).majordomus ??= { type: "local", command: [installed.node, installed.script, "mcp"] };
  ((settings.skills ??= {}).paths ??= []).push(inPackage("skills"));
};

export default { id: "majordomus", server: async (input) => ({ ...(await Majordomus(input)), config }) };
`,
  };
}

export async function writePlugin(root) {
  const tables = await loadTables(root);
  const { name, version, description, license } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const about = { name, version, description, license, author: { name } };
  // Codex and Copilot read Claude Code's.
  const marketplace = {
    name,
    owner: { name },
    metadata: { description },
    plugins: [{ name, source: "./", description }],
  };
  const hosts = [claudeFiles, codexFiles, copilotFiles, cursorFiles, geminiFiles, opencodeFiles];
  const files = {
    ".claude-plugin/marketplace.json": marketplace,
    ".cursor-plugin/marketplace.json": marketplace,
    "skills/handover/SKILL.md": tables.PLUGIN_SKILL,
    ...Object.assign({}, ...hosts.map((filesOf) => filesOf(tables, about))),
  };
  for (const [path, content] of Object.entries(files)) {
    const text = typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}
