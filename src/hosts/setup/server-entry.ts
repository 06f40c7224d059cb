import { isDeepStrictEqual } from "node:util";
import { parse, TomlError } from "smol-toml";
import { orElse } from "../../base/failure";
import { isJsonObject, type JsonObject } from "../../base/text";
import { appendBlock, UnfitFile, withoutBlock, type ConfigEntry } from "./entry";
import { orEmpty, removeAt, setKey, unlessEmptied, valueAt } from "./json-text";
import { isOurServer, serverCommand } from "./lines";

/** Our table or one inside it: the header, and all up to the next. */
const OWN_TABLE = /^[ \t]*\[mcp_servers\.majordomus[\].].*(?:\r?\n(?![ \t]*\[).*)*(?:\r?\n|$)/m;

/** `servers` are the keys that lead to a host's MCP servers. */
export function serverEntry(path: string, servers = ["mcpServers"]): ConfigEntry {
  const at = [...servers, "majordomus"];
  // OpenCode has its own form of a server, and it alone reads a comma before a closing bracket.
  const isOpenCode = servers[0] === "mcp";
  const isIn = (text: string): boolean => valueAt(text, at) !== undefined;
  const isOurs = (text: string): boolean => isOurServer(wordsOf(valueAt(text, at)));
  return {
    path,
    isIn,
    add: (before, program) => {
      const [text, words] = [orEmpty(before, isOpenCode), serverCommand(program)];
      if (isIn(text) && !isOurs(text)) return text;
      const server = isOpenCode ? { type: "local", command: words } : { command: words[0], args: words.slice(1) };
      return Object.entries(server).reduce((edited, [key, value]) => setKey(edited, [...at, key], value), text);
    },
    remove: (text) => (isOurs(text) ? unlessEmptied(text, removeAt(text, at), {}) : text),
  };
}

/** A TOML library would write the file anew, without its comments. So it only checks the edits that we make as text. */
export function tomlServerEntry(path: string): ConfigEntry {
  return {
    path,
    isIn: (text) => split(text).ours !== undefined,
    add: (before, program) => {
      const [text, words] = [before ?? "", serverCommand(program)];
      // A string of JSON is one of TOML too.
      const [first = "", ...rest] = words.map((word) => JSON.stringify(word));
      const [command, args] = [`command = ${first}`, `args = [${rest.join(", ")}]`];
      const { ours } = split(text);
      if (ours === undefined) {
        const added = appendBlock(before, ["[mcp_servers.majordomus]", command, args]);
        if (changesOnlyOurs(text, added, words)) return added;
        throw new UnfitFile("mcp_servers is written in a form that cannot take a [mcp_servers.majordomus] table");
      }
      if (!isOurServer(wordsOf(ours)) || isDeepStrictEqual(wordsOf(ours), words)) return text;
      const renewed = text.replace(OWN_TABLE, (table) =>
        table.replace(/^command *=.*/m, () => command).replace(/^args *=.*/m, () => args),
      );
      return changesOnlyOurs(text, renewed, words) ? renewed : text;
    },
    remove: (text) => {
      const edited = withoutOwnTables(text);
      return isOurServer(wordsOf(split(text).ours)) && changesOnlyOurs(text, edited ?? "", []) ? edited : text;
    },
  };
}

export function parseToml(text: string): JsonObject {
  try {
    return parse(text.replace(/^\ufeff/, ""), { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const why = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "") ?? "";
    throw new UnfitFile(`line ${error.line}: not TOML (${why})`);
  }
}

/** The command line of a server, whether its arguments stand in `args` or in `command`. */
function wordsOf(server: unknown): unknown[] {
  return isJsonObject(server) ? [server.command, server.args ?? []].flat() : [];
}

function withoutOwnTables(text: string | undefined): string | undefined {
  const table = OWN_TABLE.exec(text ?? "");
  if (text === undefined || !table) return text;
  // Comments at its end are about what follows.
  const own = table[0].replace(/(?<=\n)(?:[ \t]*(?:#.*)?\r?\n)*(?:[ \t]*#.*)?$/, "");
  return withoutOwnTables(withoutBlock(text, table.index, table.index + own.length));
}

function split(text: string): { ours: unknown; others: unknown } {
  const { mcp_servers: servers = {}, ...settings } = parseToml(text);
  if (!isJsonObject(servers)) throw new UnfitFile("mcp_servers is not a table");
  const { majordomus: ours, ...otherServers } = servers;
  return { ours, others: [settings, otherServers] };
}

/** Whether an edit leaves all else as it was, and our server with these words. */
function changesOnlyOurs(before: string, after: string, words: string[]): boolean {
  const edited = orElse(undefined, () => split(after));
  return isDeepStrictEqual([edited?.others, wordsOf(edited?.ours)], [split(before).others, words]);
}
