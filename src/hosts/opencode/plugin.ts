export const PLUGIN_MARK = "// Written by `majordomus setup`";

/** The file that OpenCode loads. It only relays, so that an old copy in a project works with every later release. */
export const PLUGIN = `${PLUGIN_MARK}, which also replaces and removes it. It does nothing without majordomus.
import { spawnSync } from "node:child_process";

export const Majordomus = async ({ directory }) => {
  // The project and the user may each have a copy.
  const owners = (globalThis[Symbol.for("majordomus")] ??= new Map());
  if (!owners.has(directory)) owners.set(directory, import.meta.url);
  if (owners.get(directory) !== import.meta.url) return {};

  const briefings = new Map();
  const messages = new Map();
  const subagents = new Set();

  // Synchronous, because \`opencode run\` exits without waiting for an event's handler.
  function hook(event, id, more) {
    if (!id || subagents.has(id)) return undefined;
    try {
      const input = JSON.stringify({ session_id: id, cwd: directory, ...more });
      const options = { input, cwd: directory, encoding: "utf8", timeout: 30000 };
      return JSON.parse(spawnSync("majordomus", ["hook", event, "--host", "opencode"], options).stdout);
    } catch {
      return undefined;
    }
  }

  function briefing(id) {
    if (!briefings.has(id)) briefings.set(id, hook("start", id)?.additionalContext);
    return briefings.get(id);
  }

  return {
    "chat.message": async ({ sessionID }) => {
      briefing(sessionID);
      hook("prompt", sessionID);
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = briefing(sessionID);
      if (text) system.push(text);
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      messages.set(sessionID, text);
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.created" && properties.info?.parentID) subagents.add(properties.info.id);
      if (type === "session.compacted") briefings.delete(id);
      if (type === "session.idle") hook("stop", id, { last_assistant_message: messages.get(id) });
    },
  };
};
`;
