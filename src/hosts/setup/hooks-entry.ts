import { HOOK_EVENTS, type Host } from "../../base/conversation";
import { objectAt } from "../../base/text";
import type { ConfigEntry, Program } from "./entry";
import { FORMER_MATCHERS, HOOK_TABLES, hooksOf, type HookTable } from "./hook-tables";
import { appendItem, orEmpty, removeAt, setKey, unlessEmptied, valueAt, type JsonPath } from "./json-text";
import { knownLines, programInLine } from "./lines";

/** An object in the file whose command calls us. */
interface Handler {
  /** The host's name for its event. */
  name: string;
  at: JsonPath;
  args: string;
  program: Program | undefined;
  isEdited: boolean;
}

export function hooksEntry(path: string, host: keyof typeof HOOK_TABLES, changes?: Partial<HookTable>): ConfigEntry {
  const table: HookTable = { ...HOOK_TABLES[host], ...changes };
  const { preamble = {} } = table;
  const ownHandlers = (text: string): Handler[] => findHandlers(text, host).filter(({ isEdited }) => !isEdited);
  return {
    path,
    isIn: (text) => findHandlers(text, host).length > 0,
    programIn: (text) => ownHandlers(text).find((handler) => handler.program)?.program,
    add: (before, program) => {
      let text = orEmpty(before);
      for (const [key, value] of Object.entries(preamble)) {
        if (valueAt(text, [key]) === undefined) text = setKey(text, [key], value);
      }
      for (const handler of ownHandlers(text)) text = renew(text, handler, table, program);
      const handlers = findHandlers(text, host);
      for (const hook of hooksOf(table)) {
        const args = `hook ${hook.verb} --host ${host}`;
        if (handlers.some((handler) => handler.name === hook.name && handler.args === args)) continue;
        const call = Object.entries(table.lines).map(([key, form]) => [key, form(args, program)] as const);
        text = appendItem(text, ["hooks", hook.name], table.item(Object.fromEntries(call), hook));
      }
      return text;
    },
    remove: (text) => unlessEmptied(text, ownHandlers(text).reduceRight(removeHandler, text), preamble),
  };
}

/** In place, so that the handler keeps its timeout, and its position, by which Codex remembers a review. */
function renew(text: string, handler: Handler, { lines, matchers }: HookTable, program?: Program): string {
  const { name, at, args } = handler;
  const replaceable: unknown[] = [undefined, ...knownLines(args, handler.program)];
  for (const [key, form] of Object.entries(lines)) {
    if (replaceable.includes(valueAt(text, [...at, key]))) text = setKey(text, [...at, key], form(args, program));
  }
  const matcher = [...at.slice(0, 3), "matcher"];
  return matchers[name] && FORMER_MATCHERS.includes(valueAt(text, matcher))
    ? setKey(text, matcher, matchers[name])
    : text;
}

/** With its group, when that would be left with only a matcher. */
function removeHandler(text: string, { at }: Handler): string {
  const [group, siblings] = [at.slice(0, 3), valueAt(text, at.slice(0, -1))];
  const isAlone = Array.isArray(siblings) && siblings.length === 1;
  return removeAt(text, isAlone && valueAt(text, [...group, "matcher"]) !== undefined ? group : at);
}

/** Whether they stand in an event's list or in groups there. */
function findHandlers(text: string, host: Host): Handler[] {
  const ourCall = new RegExp(`majordomus (hook (?:${HOOK_EVENTS.join("|")}) --host ${host})`);
  const search = (name: string, list: unknown, path: JsonPath): Handler[] =>
    (Array.isArray(list) ? list : []).flatMap((item: unknown, index) => {
      const { command, bash, hooks } = objectAt(item);
      const [line, at] = [command ?? bash, [...path, index]];
      if (typeof line !== "string") return search(name, hooks, [...at, "hooks"]);
      const [args, program] = [ourCall.exec(line)?.[1], programInLine(line)];
      return args ? [{ name, at, args, program, isEdited: !knownLines(args, program).includes(line) }] : [];
    });
  return Object.entries(objectAt(valueAt(text, ["hooks"]))).flatMap(([name, list]) =>
    search(name, list, ["hooks", name]),
  );
}
