export const PLUGIN_MARK = "// Written by `majordomus setup`";

/** The line of the plugin that names the program. */
export const PROGRAM_LINE = /^const installed = (.*);$/m;

/** The file that OpenCode loads. It only relays its events to our hooks. */
export const PLUGIN = `${PLUGIN_MARK}, which also replaces and removes it. It does nothing without majordomus.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const installed = null;
// Any other tool may change files.
const READERS = /^(read|glob|grep|list|lsp|webfetch|websearch|codesearch|todoread|todowrite|question|skill)$/;

export const Majordomus = async ({ directory, client }) => {
  // The project, the user and our package may each have a copy. The first relays, to the program that any of them names.
  const owners = (globalThis[Symbol.for("majordomus")] ??= new Map());
  const isThere = (path) => path === "node" || existsSync(path);
  if (installed && isThere(installed.node) && isThere(installed.script)) owners.installed = installed;
  if (!owners.has(directory)) owners.set(directory, import.meta.url);
  if (owners.get(directory) !== import.meta.url) return {};

  const sessions = new Map();
  const session = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);
  const rootOf = (id) => (session(id).parent ? rootOf(session(id).parent) : id);

  // Synchronous, because \`opencode run\` exits without waiting for an event's handler.
  function hook(event, id, more) {
    const { parent, agent, tokens, limit } = session(id);
    if (!id || (parent && event !== "tool")) return undefined;
    try {
      const own = parent ? { agent_id: id } : { agent, tokens, limit };
      const input = JSON.stringify({ session_id: rootOf(id), cwd: directory, ...own, ...more });
      const env = { ...process.env, NoDefaultCurrentDirectoryInExePath: "1" };
      const options = { input, env, cwd: directory, encoding: "utf8", timeout: 30000, windowsHide: true };
      const args = ["hook", event, "--host", "opencode"];
      const { stdout } = owners.installed
        ? spawnSync(owners.installed.node, [owners.installed.script, ...args], options)
        : spawnSync("majordomus", args, { ...options, shell: process.platform === "win32" });
      const { additionalContext, systemMessage: message } = JSON.parse(stdout);
      if (message) client?.tui?.showToast({ body: { message, variant: "info", duration: 20000 } }).catch(() => {});
      return additionalContext;
    } catch {
      return undefined;
    }
  }

  const briefing = (id) => (session(id).start ??= { text: hook("start", id, { source: session(id).source }) }).text;

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      Object.assign(session(id), { agent: message?.agent, error: undefined, message: undefined, isCompacting: false });
      briefing(id);
      hook("prompt", id, { parts: parts?.filter(({ type }) => type === "text") });
    },
    "experimental.chat.system.transform": async ({ sessionID: id, model }, { system }) => {
      session(id).limit = model?.limit;
      const text = briefing(id);
      if (text) system.push(text);
    },
    "shell.env": async ({ sessionID: id }, { env }) => {
      if (id) env.OPENCODE_SESSION_ID = rootOf(id);
    },
    "tool.execute.after": async ({ sessionID: id, tool, args }, result) => {
      const text = !READERS.test(tool) && hook("tool", id, { tool, args, output: result?.output ?? result?.content });
      if (text && typeof result.output === "string") result.output += "\\n\\n" + text;
      else if (text) result.content?.push({ type: "text", text });
    },
    "experimental.session.compacting": async ({ sessionID: id }) => {
      session(id).isCompacting = true;
    },
    "experimental.text.complete": async ({ sessionID: id }, { text }) => {
      if (!session(id).isCompacting) session(id).message = text;
    },
    event: async ({ event: { type, properties } }) => {
      const { sessionID: id, info, status, error } = properties ?? {};
      const known = session(id);
      const stop = (more) => hook("stop", id, { last_assistant_message: known.message, ...more });
      if (type === "session.created") session(info?.id).parent = info?.parentID;
      if (type === "message.updated" && info?.tokens?.output && !info.summary) known.tokens = info.tokens;
      if (type === "session.compacted") {
        Object.assign(known, { start: undefined, source: "compact", tokens: undefined, isCompacting: false });
        hook("compact", id);
      }
      if (type === "session.status" && status?.type === "retry") stop({ error: status });
      if (type === "session.error") known.error = error;
      if (type === "session.idle") stop({ error: known.error });
    },
  };
};
`;
