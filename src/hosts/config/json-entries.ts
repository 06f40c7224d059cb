import { isDeepStrictEqual } from "node:util";
import type { HookEvent, Host } from "../../base/hosts";
import { isJsonObject, parseJsonObject, type JsonObject } from "../../base/json";
import { hookCall, hookCommand, type ConfigEntry } from "./adapter";
import { appendItem, refuseTrailingCommas, removeAt, setKey, valueAt, type JsonPath } from "./json-text";

export interface HookFile {
  path: string;
  host: Host;
  /** The host's name for each of our events that it has. */
  events: Partial<Record<HookEvent, string>>;
  /** One item of an event's list. */
  entry: (command: string, event: HookEvent) => object;
  /** Keys that the file needs besides its hooks. */
  preamble?: JsonObject;
}

export const STDIO_SERVER = { command: "majordomus", args: ["mcp"] };

/** The entry of Claude Code and of those that follow it. No matcher: Gemini would compare it as plain text. */
export function groupedEntry(timeout: number): HookFile["entry"] {
  return (command) => ({ hooks: [{ type: "command", command, timeout }] });
}

export function hooksEntry({ path, host, events, entry, preamble = {} }: HookFile): ConfigEntry {
  const wanted = Object.entries(events) as [HookEvent, string][];
  const callsUs = (text: string, [event, name]: [HookEvent, string]): boolean =>
    commandsOf(text, name).some(({ command }) => command.includes(hookCall(event, host)));
  return {
    path,
    purpose: "hooks",
    isIn: (text) => wanted.some((hook) => callsUs(text, hook)),
    add: (before) => {
      let text = orEmpty(before);
      refuseTrailingCommas(text);
      for (const [key, value] of Object.entries(preamble)) {
        if (valueAt(text, [key]) === undefined) text = setKey(text, [key], value);
      }
      for (const [event, name] of wanted) {
        if (!callsUs(text, [event, name]))
          text = appendItem(text, ["hooks", name], entry(hookCommand(event, host), event));
      }
      return text;
    },
    remove: (before) => {
      let text = before;
      for (const [event, name] of wanted) {
        const ours = commandsOf(text, name).filter(({ command }) => command === hookCommand(event, host));
        for (const { at } of ours.reverse()) text = removeAt(text, at);
      }
      return unlessEmptied(before, text, preamble);
    },
  };
}

/** `servers` is the key that holds the host's MCP servers. */
export function mcpEntry(path: string, servers = "mcpServers", server: JsonObject = STDIO_SERVER): ConfigEntry {
  const at = [servers, "majordomus"];
  const isIn = (text: string): boolean => valueAt(orEmpty(text), at) !== undefined;
  return {
    path,
    purpose: "mcp",
    isIn,
    add: (text = "") => {
      if (!/opencode\.jsonc?$/.test(path)) refuseTrailingCommas(orEmpty(text));
      return isIn(text) ? text : setKey(orEmpty(text), at, server);
    },
    remove: (text) => {
      const found = valueAt(orEmpty(text), at);
      const isOurs =
        isJsonObject(found) && ["command", "args"].every((key) => isDeepStrictEqual(found[key], server[key]));
      return isOurs ? unlessEmptied(text, removeAt(text, at), {}) : text;
    },
  };
}

function orEmpty(text = ""): string {
  return text.trim() === "" ? "{}\n" : text;
}

function unlessEmptied(before: string, after: string, preamble: JsonObject): string | undefined {
  return after !== before && isDeepStrictEqual(parseJsonObject(after), preamble) ? undefined : after;
}

/** The shell commands of one event, whether they stand in its list or in groups there. */
function commandsOf(text: string, event: string): { command: string; at: JsonPath }[] {
  const search = (list: unknown, path: JsonPath): { command: string; at: JsonPath }[] =>
    (Array.isArray(list) ? list : []).flatMap((item: unknown, index) => {
      if (!isJsonObject(item)) return [];
      const command = item.command ?? item.bash;
      const at = [...path, index];
      return typeof command === "string" ? [{ command, at }] : search(item.hooks, [...at, "hooks"]);
    });
  return search(valueAt(orEmpty(text), ["hooks", event]), ["hooks", event]);
}
