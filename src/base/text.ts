import { Buffer } from "node:buffer";
import { orElse } from "./failure";

// C0 and C1 controls, line separators, and the marks that reorder what a terminal shows.
const UNSAFE_IN_LINE = /[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const UNSAFE_IN_TEXT = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function escape(character: string): string {
  return NAMED_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Text that stays on one line and cannot drive a terminal. */
export function safeLine(text: string): string {
  return text.replace(UNSAFE_IN_LINE, escape);
}

/** Text that keeps its line ends and tabs, and cannot drive a terminal. */
export function safeText(text: string): string {
  return text.replace(UNSAFE_IN_TEXT, escape);
}

/** Compact JSON that is also safe on a terminal and valid as YAML. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g, escape);
}

export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

/** The longest start of `text` that fits `bytes` of UTF-8, cut between characters. */
export function cutToBytes(text: string, bytes: number): string {
  if (text.length <= bytes && byteLength(text) <= bytes) return text;
  const room = Buffer.allocUnsafe(Math.max(0, Math.floor(bytes)));
  return room.toString("utf8", 0, room.write(text));
}

/** `text` in at most `bytes`, ending in an ellipsis when it was cut. */
export function shorten(text: string, bytes: number): string {
  if (cutToBytes(text, bytes) === text) return text;
  // Half of a token would no longer be recognised and masked, so a short last word goes whole.
  return `${cutToBytes(text, bytes - 3).replace(/(?<=[\s=:"'])[\w.+/-]{1,60}$/, "")}…`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** At most `most` of the lines, and one that counts the rest. */
export function firstLines(lines: readonly string[], most = 20): string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : [...lines];
}

/** At most `most` of `total` names in one line, which counts the rest. */
export function firstNames(names: readonly string[], most: number, total = names.length): string {
  const shown = names.slice(0, most);
  return shown.join(", ") + (total > shown.length ? ` and ${total - shown.length} more` : "");
}

/** Orders by code unit: `localeCompare` loads ICU, which slows every start. */
export function compareText(left: string, right: string): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

/** One word of a command that we print for copying. Right in a POSIX shell, and nearly always in PowerShell too. */
export function shellQuote(word: string): string {
  if (/^[\w./:+-][\w./:@=+-]*$/.test(word)) return word;
  // The shells spell an apostrophe between apostrophes differently, but agree on this.
  if (word.includes("'") && !/["$`\\!]/.test(word)) return `"${word}"`;
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** A relative path as such a word, which must not pass for a flag. */
export function quotePath(path: string): string {
  return shellQuote(path.replace(/^-/, "./-"));
}

/** Sixteen hex digits that show damage, not forgery. Loading node:crypto would slow every hook. */
export function checksum(content: Buffer | string): string {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let [high, low] = [bytes.length, 1];
  for (let at = 0; at < bytes.length;) {
    const isWhole = at + 4 <= bytes.length;
    low = Math.imul(low ^ (isWhole ? words.getInt32(at, true) : words.getUint8(at)), 0x2c1b3c6d);
    low ^= low >>> 15;
    high = Math.imul(high ^ (high >>> 13) ^ low, 0x297a2d39);
    at += isWhole ? 4 : 1;
  }
  return [high, low].map((half) => (half >>> 0).toString(16).padStart(8, "0")).join("");
}

const GAP = " […] ";

/** `text` in at most `bytes`. People put the task at one end of a long paste, so both ends stay. */
export function bothEnds(text: string, bytes: number): string {
  if (byteLength(text) <= bytes) return text;
  const room = Math.max(0, bytes - byteLength(GAP));
  const start = cutToBytes(text, Math.ceil(room / 2));
  const end = Buffer.from(text.slice(-room - 1));
  let from = end.length - (room - byteLength(start));
  // On to the first byte of a character.
  while (((end[from] ?? 0) & 0xc0) === 0x80) from++;
  return start + GAP + end.toString("utf8", from);
}

export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for text that is not one JSON object. */
export function parseJsonObject(text: string): JsonObject | undefined {
  const value = orElse<unknown>(undefined, () => JSON.parse(text));
  return isJsonObject(value) ? value : undefined;
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}

export function objectsOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

/** The object at a path of keys, or an empty one. */
export function objectAt(value: unknown, ...keys: string[]): JsonObject {
  const found = keys.reduce((inner, key) => (isJsonObject(inner) ? inner[key] : undefined), value);
  return isJsonObject(found) ? found : {};
}

/** `text` in at most `bytes`: both of its ends, and between them the lines that report an error. */
export function withErrors(text: string, bytes: number, lineBytes = 200): string {
  if (byteLength(text) <= bytes) return text;
  const ends = bothEnds(text, Math.floor(bytes * 0.6));
  const lines = new Set<string>();
  let room = bytes * 0.4 - 10;
  for (const line of text.split("\n")) {
    if (!ERROR_LINE.test(line.slice(0, 1000))) continue;
    const short = shorten(line.trim(), lineBytes);
    if (lines.has(short) || ends.includes(line)) continue;
    if ((room -= byteLength(short) + 1) < 0) break;
    lines.add(short);
  }
  // Copied, since a slice would keep all of a long text in memory.
  const errors = Buffer.from([...lines].join("\n")).toString();
  const rest = bothEnds(text, bytes - byteLength(errors) - 10);
  return errors === "" ? bothEnds(text, bytes) : rest.replace(" […] ", () => ` […]\n${errors}\n[…] `);
}

/** A line of a command's output that reports an error. */
const ERROR_LINE =
  /\b(?:errors?|exception|fail(?:ed|ures?|s|ing)?|fatal|panic(?:ked)?|traceback|denied|expected|assert\w*)\b|\w(?:Error|Exception)\b|\bERR|[✗✖×]/i;
