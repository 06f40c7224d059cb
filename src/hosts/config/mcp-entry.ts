import { isJsonObject, type JsonObject } from "../../base/json";
import type { ConfigEntry, Program } from "./adapter";
import { isOurServer, serverCommand } from "./commands";
import { orEmpty, refuseTrailingCommas, removeAt, setKey, unlessEmptied, valueAt } from "./json-text";

/** Where a host differs from the usual. */
export interface McpFormat {
  /** The keys that lead to its MCP servers. */
  servers?: string[];
  server?: (words: string[]) => JsonObject;
  allowsTrailingCommas?: boolean;
}

/** The command line of a server, whether its arguments stand in `args` or in `command`. */
export function wordsOfServer(server: unknown): unknown[] {
  return isJsonObject(server) ? [server.command, server.args ?? []].flat() : [];
}

export function mcpEntry(path: string, program: Program | undefined, format: McpFormat = {}): ConfigEntry {
  const {
    servers = ["mcpServers"],
    server = ([command, ...args]) => ({ command, args }),
    allowsTrailingCommas,
  } = format;
  const at = [...servers, "majordomus"];
  const serverIn = (text: string): unknown => valueAt(orEmpty(text), at);
  const isOurs = (text: string): boolean => isOurServer(wordsOfServer(serverIn(text)));
  return {
    path,
    purpose: "mcp",
    isIn: (text) => serverIn(text) !== undefined,
    add: (before) => {
      const [text, wanted] = [orEmpty(before), server(serverCommand(program))];
      if (!allowsTrailingCommas) refuseTrailingCommas(text);
      if (serverIn(text) === undefined) return setKey(text, at, wanted);
      if (!isOurs(text)) return text;
      return Object.entries(wanted).reduce((edited, [key, value]) => setKey(edited, [...at, key], value), text);
    },
    remove: (text) => (isOurs(text) ? unlessEmptied(text, removeAt(text, at), {}) : text),
  };
}
