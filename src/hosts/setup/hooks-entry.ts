import { HOOK_EVENTS, type HookEvent, type Host } from "../../base/conversation";
import { isJsonObject, type JsonObject } from "../../base/json";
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
  /** The host does not wait for it. */
  async?: true;
}

export interface HookFile {
  path: string;
  host: Host;
  program: Program | undefined;
  /** By the host's name for the event. */
  hooks: Record<string, Hook>;
  /** The keys of a handler that hold a command line. */
  lines: Record<string, LineForm>;
  /** One item of an event's list. */
  item: (lines: Record<string, string>, hook: Hook) => object;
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

/** The item of Claude Code and of those that follow it. */
export function groupedItem(timeout: number): HookFile["item"] {
  return (lines, { matcher, async }) => ({ matcher, hooks: [{ type: "command", ...lines, timeout, async }] });
}

export function hooksEntry(file: HookFile): ConfigEntry {
  const { path, host, preamble = {} } = file;
  return {
    path,
    purpose: "hooks",
    isIn: (text) => findHandlers(text, host).length > 0,
    programIn: (text) => findHandlers(text, host).find(({ program, isEdited }) => program && !isEdited)?.program,
    add: (before) => {
      let text = orEmpty(before);
      refuseTrailingCommas(text);
      for (const [key, value] of Object.entries(preamble)) {
        if (valueAt(text, [key]) === undefined) text = setKey(text, [key], value);
      }
      const handlers = findHandlers(text, host);
      for (const handler of handlers.filter(({ isEdited }) => !isEdited)) text = renewLines(text, handler, file);
      for (const [name, hook] of Object.entries(file.hooks)) {
        const args = hookArgs(hook.event, host);
        if (!handlers.some((handler) => handler.name === name && handler.args === args))
          text = appendItem(text, ["hooks", name], file.item(linesFor(args, file), hook));
      }
      return text;
    },
    remove: (before) => {
      const ours = findHandlers(before, host).filter(({ isEdited }) => !isEdited);
      const after = ours.reduceRight((text, { at }) => removeHandler(text, at), before);
      return unlessEmptied(before, after, preamble);
    },
  };
}

function hookArgs(event: HookEvent, host: Host): string {
  return `hook ${event} --host ${host}`;
}

function linesFor(args: string, { lines, program }: HookFile): Record<string, string> {
  return Object.fromEntries(Object.entries(lines).map(([key, form]) => [key, form(args, program)]));
}

/** In place, so that the handler keeps its timeout, and its position, by which Codex remembers a review. */
function renewLines(before: string, { at, fields, args, program }: Handler, file: HookFile): string {
  const replaceable: unknown[] = [undefined, ...knownLines(args, program)];
  return Object.entries(linesFor(args, file))
    .filter(([key]) => replaceable.includes(fields[key]))
    .reduce((text, [key, line]) => setKey(text, [...at, key], line), before);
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
