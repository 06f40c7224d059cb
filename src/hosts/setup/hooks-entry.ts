import { HOOK_EVENTS, type HookEvent, type Host } from "../../base/conversation";
import { isJsonObject, type JsonObject } from "../../base/text";
import type { ConfigEntry, Program } from "./entry";
import {
  appendItem,
  orEmpty,
  refuseTrailingCommas,
  removeAt,
  setKey,
  unlessEmptied,
  valueAt,
  type JsonPath,
} from "./json-text";
import { knownLines, programInLine, type LineForm } from "./lines";

export interface Hook {
  event: HookEvent;
  /** The tools that it is for, as a regular expression. */
  matcher?: string;
  /** The matcher of an earlier release, which `setup` replaces. Any other is the user's own. */
  formerMatcher?: string;
  /** The host does not wait for it. */
  async?: true;
  /** Where the host allows less than our usual one. */
  timeout?: number;
}

/** One host's hooks. The build makes the plugin's from these too. */
export interface HookTable {
  host: Host;
  /** By the host's name for the event. */
  hooks: Record<string, Hook>;
  /** The keys of a handler that hold a command line. */
  lines: Record<string, LineForm>;
  /** One item of an event's list. `call` is the part of the handler that starts us. */
  item: (call: object, hook: Hook) => object;
  /** Keys that the file needs besides its hooks. */
  preamble?: JsonObject;
}

/** An object in the file whose command calls us. */
interface Handler {
  /** The host's name for its event. */
  name: string;
  at: JsonPath;
  fields: JsonObject;
  args: string;
  program: Program | undefined;
  isEdited: boolean;
}

/** In seconds. Generous, because `git status` is slow in a large repository with a cold cache. */
export const HOOK_TIMEOUT = 30;

/** The item of Claude Code and of those that follow it. */
export function groupedItem(usual: number): HookTable["item"] {
  return (call, { matcher, async, timeout = usual }) => ({
    matcher,
    hooks: [{ type: "command", ...call, timeout, async }],
  });
}

export function hooksEntry(path: string, program: Program | undefined, table: HookTable): ConfigEntry {
  const { host, hooks, preamble = {} } = table;
  const ownHandlers = (text: string): Handler[] => findHandlers(text, host).filter(({ isEdited }) => !isEdited);
  const linesFor = (args: string): [string, string][] =>
    Object.entries(table.lines).map(([key, form]) => [key, form(args, program)]);
  return {
    path,
    purpose: "hooks",
    isIn: (text) => findHandlers(text, host).length > 0,
    programIn: (text) => ownHandlers(text).find((handler) => handler.program)?.program,
    add: (before) => {
      let text = orEmpty(before);
      refuseTrailingCommas(text);
      for (const [key, value] of Object.entries(preamble)) {
        if (valueAt(text, [key]) === undefined) text = setKey(text, [key], value);
      }
      for (const handler of ownHandlers(text)) text = renew(text, handler, linesFor(handler.args), hooks[handler.name]);
      const handlers = findHandlers(text, host);
      for (const [name, hook] of Object.entries(hooks)) {
        const args = hookArgs(hook.event, host);
        if (!handlers.some((handler) => handler.name === name && handler.args === args))
          text = appendItem(text, ["hooks", name], table.item(Object.fromEntries(linesFor(args)), hook));
      }
      return text;
    },
    remove: (before) => {
      const after = ownHandlers(before).reduceRight((text, { at }) => removeHandler(text, at), before);
      return unlessEmptied(before, after, preamble);
    },
  };
}

function hookArgs(event: HookEvent, host: Host): string {
  return `hook ${event} --host ${host}`;
}

/** In place, so that the handler keeps its timeout, and its position, by which Codex remembers a review. */
function renew(before: string, handler: Handler, lines: [string, string][], hook: Hook | undefined): string {
  const { at, fields, args, program } = handler;
  const replaceable: unknown[] = [undefined, ...knownLines(args, program)];
  const text = lines
    .filter(([key]) => replaceable.includes(fields[key]))
    .reduce((edited, [key, line]) => setKey(edited, [...at, key], line), before);
  const matcher = [...at.slice(0, 3), "matcher"];
  const isFormer = hook?.formerMatcher !== undefined && valueAt(text, matcher) === hook.formerMatcher;
  return isFormer ? setKey(text, matcher, hook.matcher) : text;
}

/** With its group, when that would be left with only a matcher. */
function removeHandler(text: string, at: JsonPath): string {
  const [group, siblings] = [at.slice(0, 3), valueAt(text, at.slice(0, -1))];
  const isAlone = Array.isArray(siblings) && siblings.length === 1;
  return removeAt(text, isAlone && valueAt(text, [...group, "matcher"]) !== undefined ? group : at);
}

/** Whether they stand in an event's list or in groups there. */
function findHandlers(text: string, host: Host): Handler[] {
  const calls = HOOK_EVENTS.map((event) => hookArgs(event, host));
  const search = (name: string, list: unknown, path: JsonPath): Handler[] =>
    (Array.isArray(list) ? list : []).flatMap((fields: unknown, index) => {
      if (!isJsonObject(fields)) return [];
      const [line, at] = [fields.command ?? fields.bash, [...path, index]];
      if (typeof line !== "string") return search(name, fields.hooks, [...at, "hooks"]);
      const args = calls.find((call) => line.includes(`majordomus ${call}`));
      if (args === undefined) return [];
      const program = programInLine(line);
      return [{ name, at, fields, args, program, isEdited: !knownLines(args, program).includes(line) }];
    });
  const events = valueAt(orEmpty(text), ["hooks"]);
  return Object.entries(isJsonObject(events) ? events : {}).flatMap(([name, list]) =>
    search(name, list, ["hooks", name]),
  );
}
