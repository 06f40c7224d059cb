import { parse, TomlError } from "smol-toml";
import { orElse } from "../../base/failure";
import { isJsonObject, type JsonObject } from "../../base/text";
import { appendBlock, UnfitFile, withoutBlock, type ConfigEntry, type Program } from "./entry";
import { orEmpty, refuseTrailingCommas, removeAt, setKey, unlessEmptied, valueAt } from "./json-text";
import { isOurServer, serverCommand } from "./lines";

/** Where a host differs from the usual. */
export interface McpFormat {
  /** The keys that lead to its MCP servers. */
  servers?: string[];
  server?: (words: string[]) => JsonObject;
  allowsTrailingCommas?: boolean;
}

/** The command line of a server, whether its arguments stand in `args` or in `command`. */
function wordsOfServer(server: unknown): unknown[] {
  return isJsonObject(server) ? [server.command, server.args ?? []].flat() : [];
}

export function mcpEntry(path: string, program: Program | undefined, format: McpFormat = {}): ConfigEntry {
  const { servers = ["mcpServers"], server = ([command, ...args]) => ({ command, args }) } = format;
  const at = [...servers, "majordomus"];
  const serverIn = (text: string): unknown => valueAt(orEmpty(text), at);
  const isOurs = (text: string): boolean => isOurServer(wordsOfServer(serverIn(text)));
  return {
    path,
    purpose: "mcp",
    isIn: (text) => serverIn(text) !== undefined,
    add: (before) => {
      const [text, wanted] = [orEmpty(before), server(serverCommand(program))];
      if (!format.allowsTrailingCommas) refuseTrailingCommas(text);
      if (serverIn(text) === undefined) return setKey(text, at, wanted);
      if (!isOurs(text)) return text;
      return Object.entries(wanted).reduce((edited, [key, value]) => setKey(edited, [...at, key], value), text);
    },
    remove: (text) => (isOurs(text) ? unlessEmptied(text, removeAt(text, at), {}) : text),
  };
}

/** Our table or one inside it: the header, and all up to the last line before the next that is no comment. */
const OWN_TABLE = /^[ \t]*\[mcp_servers\.majordomus[\].].*(?:\r?\n(?![ \t]*\[).*)*(?:\r?\n|$)/m;

/**
 * A TOML library would write the file anew, without its comments. So it is edited as text, and the library checks that
 * each edit changed our table and nothing else.
 */
export function tomlMcpEntry(path: string, program: Program | undefined): ConfigEntry {
  const wanted = serverCommand(program);
  // A string of JSON is one of TOML too.
  const [command = "", ...args] = wanted.map((word) => JSON.stringify(word));
  const [commandLine, argsLine] = [`command = ${command}`, `args = [${args.join(", ")}]`];
  const wordsIn = (text: string): unknown[] => wordsOfServer(split(text).ours);
  const isCurrent = (text: string): boolean => JSON.stringify(wordsIn(text)) === JSON.stringify(wanted);
  const renew = (text: string): string => {
    const edited = text.replace(OWN_TABLE, (table) =>
      table.replace(/^command *=.*/m, () => commandLine).replace(/^args *=.*/m, () => argsLine),
    );
    return differsOnlyInOurs(text, edited) && isCurrent(edited) ? edited : text;
  };
  return {
    path,
    purpose: "mcp",
    isIn: (text) => split(text).ours !== undefined,
    add: (before) => {
      const text = before ?? "";
      if (split(text).ours !== undefined) return isOurServer(wordsIn(text)) && !isCurrent(text) ? renew(text) : text;
      const edited = appendBlock(before, ["[mcp_servers.majordomus]", commandLine, argsLine]);
      if (differsOnlyInOurs(text, edited)) return edited;
      throw new UnfitFile("mcp_servers is written in a form that cannot take a [mcp_servers.majordomus] table");
    },
    remove: (text) => {
      if (!isOurServer(wordsIn(text))) return text;
      const edited = withoutOwnTables(text);
      return differsOnlyInOurs(text, edited ?? "") && split(edited ?? "").ours === undefined ? edited : text;
    },
  };
}

function withoutOwnTables(text: string | undefined): string | undefined {
  const table = OWN_TABLE.exec(text ?? "");
  if (text === undefined || !table) return text;
  // Comments at its end are about what follows.
  const own = table[0].replace(/(?<=\n)(?:[ \t]*(?:#.*)?\r?\n)*(?:[ \t]*#.*)?$/, "");
  return withoutOwnTables(withoutBlock(text, table.index, table.index + own.length));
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

function split(text: string): { ours: unknown; others: string } {
  const { mcp_servers: servers = {}, ...settings } = parseToml(text);
  if (!isJsonObject(servers)) throw new UnfitFile("mcp_servers is not a table");
  const { majordomus: ours, ...otherServers } = servers;
  const spell = (_: string, value: unknown): unknown => (typeof value === "bigint" ? `${value}` : value);
  return { ours, others: JSON.stringify([settings, otherServers], spell) };
}

function differsOnlyInOurs(before: string, after: string): boolean {
  return orElse(false, () => split(after).others === split(before).others);
}
