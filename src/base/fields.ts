// The flat YAML of record headers and tasks: `key: value` lines and lists of plain items. A YAML parser cannot read
// it, because the shell tool leaves values such as `@types/x.d.ts` and `1.10` unquoted and means them as text.
import { Buffer } from "node:buffer";
import { safeJson } from "./text";

export type Fields = Map<string, string | string[]>;

const STARTS_AS_SYNTAX = /^(?:[\s,[\]{}#&*!|>'"%@`]|[-?:](?:\s|$))/;
const HOLDS_SYNTAX = /:(?:\s|$)|\s#|\s$|[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]/;
// What YAML 1.1 or 1.2 reads as null, a boolean, a number or a date.
const WORD_OF_ANOTHER_TYPE = /^(?:|~|null|true|false|yes|no|on|off|y|n|=|<<|[-+]?\.(?:inf|nan))$/i;
const NUMBER = /^[-+]?(?:0x[\da-f_]+|0o[0-7_]+|0b[01_]+|(?:\d[\d_:]*(?:\.[\d_]*)?|\.[\d_]*)?(?:e[-+]?\d+)?)$/i;
const DATE = /^\d{4}-\d\d?-\d\d?(?:$|[Tt\s])/;
const NEEDS_QUOTES = [STARTS_AS_SYNTAX, HOLDS_SYNTAX, WORD_OF_ANOTHER_TYPE, NUMBER, DATE];

export function quoted(text: string): string {
  return safeJson(text);
}

/** The text bare where YAML reads it back unchanged, else quoted. */
export function scalar(text: string): string {
  return NEEDS_QUOTES.some((pattern) => pattern.test(text)) ? quoted(text) : text;
}

export function listLines(key: string, items: readonly string[]): string[] {
  return [`${key}:`, ...items.map((item) => `  - ${scalar(item)}`)];
}

/** The top-level fields. The first of a repeated key wins, and lines of any other form are passed over. */
export function readFields(text: string): Fields {
  const fields: Fields = new Map();
  let list: string[] | undefined;
  for (const ended of text.split("\n")) {
    const line = ended.endsWith("\r") ? ended.slice(0, -1) : ended;
    const item = /^ *- /.exec(line);
    if (item) {
      list?.push(unquoted(line.slice(item[0].length)));
      continue;
    }
    const [start, key] = /^(\w+):(?:[ \t]+|$)/.exec(line) ?? [];
    if (start === undefined || key === undefined) continue;
    const value = line.slice(start.length);
    list = value === "" ? [] : undefined;
    if (!fields.has(key)) fields.set(key, list ?? unquoted(value));
  }
  return fields;
}

export function textField(fields: Fields, key: string): string | undefined {
  const value = fields.get(key);
  return typeof value === "string" ? value : undefined;
}

export function listField(fields: Fields, key: string): string[] | undefined {
  const value = fields.get(key);
  return Array.isArray(value) ? value : undefined;
}

function unquoted(value: string): string {
  if (value.length < 2 || !value.startsWith('"') || !value.endsWith('"')) return value;
  try {
    return JSON.parse(value) as string;
  } catch {
    // The shell tool escapes nothing itself, but passes on git's octal escapes in file names.
    return value.slice(1, -1).replace(/(?:\\[0-3][0-7]{2})+/g, (run) => {
      const octals = run.split("\\").slice(1);
      return Buffer.from(octals.map((octal) => parseInt(octal, 8))).toString();
    });
  }
}
