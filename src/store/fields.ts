// The flat YAML of record headers and tasks: `key: value` lines and lists of plain items. A YAML parser cannot read
// it, because the shell tool leaves values such as `@types/x.d.ts` and `1.10` unquoted and means them as text.
import { safeJson } from "../base/text";

interface Kinds {
  text: string;
  /** Text that is always written in quotes. */
  prose: string;
  /** It holds no white space or quotes, but another YAML writer may put some around it. */
  word: string;
  /** A word that is never written in quotes. */
  time: string;
  number: number | undefined;
  list: string[];
}

/** The kind of each key, in the order in which they are written. */
export type Form = Record<string, keyof Kinds>;
export type Fields<F extends Form> = { -readonly [Key in keyof F]: Kinds[F[Key]] };

const STARTS_AS_SYNTAX = /^(?:[\s,[\]{}#&*!|>'"%@`]|[-?:](?:\s|$))/;
const HOLDS_SYNTAX = /:(?:\s|$)|\s#|\s$|[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]/;
// What YAML 1.1 or 1.2 reads as null, a boolean, a number or a date.
const WORD_OF_ANOTHER_TYPE = /^(?:|~|null|true|false|yes|no|on|off|y|n|=|<<|[-+]?\.(?:inf|nan))$/i;
const NUMBER = /^[-+]?(?:0x[\da-f_]+|0o[0-7_]+|0b[01_]+|(?:\d[\d_:]*(?:\.[\d_]*)?|\.[\d_]*)?(?:e[-+]?\d+)?)$/i;
const DATE = /^\d{4}-\d\d?-\d\d?(?:$|[Tt\s])/;
const NEEDS_QUOTES = [STARTS_AS_SYNTAX, HOLDS_SYNTAX, WORD_OF_ANOTHER_TYPE, NUMBER, DATE];

/** A key with no value is left out. */
export function formatFields<F extends Form>(form: F, fields: Partial<Fields<F>>): string {
  const lines = Object.entries(form).map(([key, kind]) => {
    const value: Kinds[keyof Kinds] = fields[key];
    if (value === undefined) return "";
    if (Array.isArray(value)) return `${key}:\n${value.map((item) => `  - ${scalar(item)}\n`).join("")}`;
    if (typeof value === "number" || kind === "time") return `${key}: ${value}\n`;
    return `${key}: ${kind === "prose" ? safeJson(value) : scalar(value)}\n`;
  });
  return lines.join("");
}

/** The text bare where YAML reads it back unchanged, else quoted. */
function scalar(text: string): string {
  return NEEDS_QUOTES.some((pattern) => pattern.test(text)) ? safeJson(text) : text;
}

/** An absent key is empty, the first of a repeated key wins, and lines of any other form are passed over. */
export function parseFields<F extends Form>(form: F, source: string): Fields<F> {
  const found = new Map<string, string | string[]>();
  let list: string[] | undefined;
  for (const line of source.split(/\r?\n|\r$/)) {
    const [start, key] = /^ *- |^(\w+):(?:[ \t]+|$)/.exec(line) ?? [];
    if (start === undefined) continue;
    const value = unquoted(line.slice(start.length));
    if (key === undefined) list?.push(value);
    else list = line === start ? [] : undefined;
    if (key !== undefined && !found.has(key)) found.set(key, list ?? value);
  }
  const fields: Fields<Form> = {};
  for (const [key, kind] of Object.entries(form)) fields[key] = asKind(kind, found.get(key));
  return fields as Fields<F>;
}

function asKind(kind: keyof Kinds, value: string | string[] | undefined): Kinds[keyof Kinds] {
  if (kind === "list") return Array.isArray(value) ? value : [];
  const text = typeof value === "string" ? value : "";
  if (kind === "number") return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
  return kind === "word" || kind === "time" ? text.trim().replace(/^'(.*)'$/, "$1") : text;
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
