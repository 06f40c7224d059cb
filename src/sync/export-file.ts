// The export file: one JSON document, so that a file that was cut off never reads as a shorter one.
import { isUtf8 } from "node:buffer";
import { Failure } from "../base/failure";
import { byteLength, objectAt, parseJsonObject, safeJson } from "../base/text";
import { sha256 } from "../base/world";
import { openRecord, type Catalog } from "../store/catalog";
import { isRecordName, MAX_RECORD_BYTES, parseRecord } from "../store/record";
import { listRecords } from "../store/record-list";
import { skipped, TOO_LARGE_FLAW, type Item, type Skipped } from "./items";
import { derivedId } from "./refs";

export const MAX_EXPORT_BYTES = 32 * 1024 * 1024;
const MAX_EXPORT_RECORDS = 10_000;
/** An entry has four values; the rest is room for the keys of later versions. */
const MAX_JSON_VALUES = 30 * MAX_EXPORT_RECORDS;
const FORMAT = "majordomus-export";
const VERSION = 1;
export const EXPORT_FILE = { opening: `{"format":"${FORMAT}",`, name: "an export file" };
const LIMITS = `${MAX_EXPORT_BYTES / 2 ** 20} MiB or ${MAX_EXPORT_RECORDS} records`;

/** As many files as the limits need. Each is an export in its own right. */
export function formatExports(items: readonly Item[]): Buffer[] {
  const wrap = (lines: readonly string[]): Buffer =>
    Buffer.from(`${EXPORT_FILE.opening}"version":${VERSION},"records":[\n${lines.join(",\n")}\n]}\n`);
  const room = MAX_EXPORT_BYTES - wrap([]).length;
  const files: Buffer[] = [];
  let [lines, size]: [string[], number] = [[], 0];
  for (const { name, bytes } of items) {
    const lineWith = (content: object): string => safeJson({ name, sha256: sha256(bytes), ...content });
    const asText = isUtf8(bytes) ? lineWith({ text: bytes.toString() }) : undefined;
    // Escapes can make a text six times as long.
    const line = asText && byteLength(asText) < room ? asText : lineWith({ base64: bytes.toString("base64") });
    if (size + byteLength(line) > room || lines.length === MAX_EXPORT_RECORDS) {
      files.push(wrap(lines));
      [lines, size] = [[], 0];
    }
    lines.push(line);
    size += byteLength(line) + ",\n".length;
  }
  return [...files, wrap(lines)];
}

export function exportTooLarge(): Failure {
  return new Failure("bad_export", `an export file may not hold more than ${LIMITS}`, {
    hint: "export fewer records at a time, or use `majordomus export --all` or `majordomus sync`",
  });
}

/** Refuses a file that is not whole. The items are as they were sent, and not yet checked as records. */
export function parseExport(file: Buffer): { items: Item[]; skipped: Skipped[] } {
  if (file.length > MAX_EXPORT_BYTES) throw exportTooLarge();
  const { format, version, records } = objectAt(parseJson(file));
  if (format !== FORMAT) throw notAnExport("it is neither an export file nor a record");
  if (Number(version) > VERSION) throw notAnExport("it needs a newer Majordomus", "upgrade Majordomus on this machine");
  if (version !== VERSION || !Array.isArray(records)) throw notAnExport("it lacks its version or its records");
  if (records.length > MAX_EXPORT_RECORDS) throw exportTooLarge();

  const items = new Map<string, Item>();
  const left: Skipped[] = [];
  records.forEach((entry: unknown, index) => {
    const item = readEntry(entry, index);
    const earlier = items.get(item.name);
    if ("why" in item) left.push(item);
    else if (!earlier) items.set(item.name, item);
    else if (!earlier.bytes.equals(item.bytes))
      left.push(skipped(item.name, "the file has another record of that name"));
  });
  return { items: [...items.values()], skipped: left };
}

function notAnExport(why: string, hint = "copy the file again, or make a new one with `majordomus export`"): Failure {
  return new Failure("bad_export", `nothing was imported: ${why}`, { hint });
}

function parseJson(file: Buffer): unknown {
  // PowerShell's `>` writes UTF-16.
  const text = file.toString(file[0] === 0xff && file[1] === 0xfe ? "utf16le" : "utf8").trimStart();
  if (text === "") throw notAnExport("it is empty");
  if (!text.startsWith("{")) return undefined;
  if (hasTooManyValues(text))
    throw notAnExport(`it holds far more than the ${MAX_EXPORT_RECORDS} records of an export`);
  const json = parseJsonObject(text);
  if (!json) throw notAnExport("the file is cut off or damaged");
  return json;
}

/** Parsing turns the three bytes `{},` into a hundred, so the values are counted first. */
function hasTooManyValues(text: string): boolean {
  let [values, isInString] = [0, false];
  for (let at = 0; at < text.length && values <= MAX_JSON_VALUES; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === "\\" ? 1 : 0;
    else if (character === "," || character === "[" || character === "{") values++;
  }
  return values > MAX_JSON_VALUES;
}

function readEntry(entry: unknown, index: number): Item | Skipped {
  const { name, sha256: hash, text, base64 } = objectAt(entry);
  const content = text ?? base64;
  if (typeof name !== "string" || typeof content !== "string") return skipped(`item ${index + 1}`, "it is no record");
  const bytes = Buffer.from(content, content === text ? "utf8" : "base64");
  return sha256(bytes) === hash ? { name, bytes } : skipped(name, "it does not match its checksum");
}

export function looksLikeRecord(bytes: Buffer): boolean {
  return /^(?:\xef\xbb\xbf)?---/.test(bytes.toString("latin1", 0, 6));
}

/** A record file as an item. One that has lost its name gets one from its content, the same each time. */
export function bareRecordItem(catalog: Catalog, fileName: string, bytes: Buffer): Item {
  if (bytes.length > MAX_RECORD_BYTES) throw notAnExport(`the record is ${TOO_LARGE_FLAW}`);
  const parsed = parseRecord(bytes);
  if (parsed.kind !== "record") throw notAnExport(parsed.why);
  if (bytes.at(-1) !== 0x0a) throw notAnExport("the record is cut off in the middle of a line");
  if (isRecordName(fileName)) return { name: fileName, bytes };

  for (const { name, createdAt } of listRecords(catalog, "reader").entries) {
    const held = createdAt === parsed.createdAt ? openRecord(catalog, name)?.content : undefined;
    if (held?.bytes.equals(bytes) && name.endsWith(".md")) return { name, bytes };
  }
  return { name: `${derivedId(parsed, bytes)}.md`, bytes };
}
