// The export file: one JSON document, so that a file that was cut off never reads as a shorter one.
import { isUtf8 } from "node:buffer";
import { Failure } from "../base/failure";
import { sha256 } from "../base/sha256";
import { safeJson } from "../base/text";
import { skipped, type Item, type Skipped } from "./item";

export const MAX_EXPORT_BYTES = 32 * 1024 * 1024;
const MAX_EXPORT_RECORDS = 10_000;
const FORMAT = "majordomus-export";
const VERSION = 1;
export const EXPORT_OPENING = `{"format":"${FORMAT}",`;
const LIMITS = `${MAX_EXPORT_BYTES / 2 ** 20} MiB or ${MAX_EXPORT_RECORDS} records`;

export interface Offer {
  items: Item[];
  skipped: Skipped[];
}

export function formatExport(items: readonly Item[]): Buffer {
  const lines = items.map(({ name, bytes }) => {
    const content = isUtf8(bytes) ? { text: bytes.toString() } : { base64: bytes.toString("base64") };
    return safeJson({ name, sha256: sha256(bytes), ...content });
  });
  const file = Buffer.from(`${EXPORT_OPENING}"version":${VERSION},"records":[\n${lines.join(",\n")}\n]}\n`);
  if (file.length > MAX_EXPORT_BYTES || items.length > MAX_EXPORT_RECORDS) throw exportTooLarge();
  return file;
}

export function exportTooLarge(): Failure {
  return new Failure("bad_export", `an export file may not hold more than ${LIMITS}`, {
    hint: "export fewer records at a time, or use `majordomus sync`",
  });
}

/** Refuses a file that is not whole. The items are as they were sent, and not yet checked as records. */
export function parseExport(file: Buffer): Offer {
  if (file.length > MAX_EXPORT_BYTES) throw exportTooLarge();
  const { format, version, records } = fieldsOf(parseJson(file));
  if (format !== FORMAT) throw notAnExport("it is neither an export file nor a record");
  if (typeof version === "number" && version > VERSION) {
    throw new Failure("bad_export", `nothing was imported: export version ${version} needs a newer Majordomus`, {
      hint: "upgrade Majordomus on this machine",
    });
  }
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

export function notAnExport(why: string): Failure {
  return new Failure("bad_export", `nothing was imported: ${why}`, {
    hint: "copy the file again, or make a new one with `majordomus export --output FILE`",
  });
}

function parseJson(file: Buffer): unknown {
  // PowerShell's `>` writes UTF-16.
  const text = file.toString(file[0] === 0xff && file[1] === 0xfe ? "utf16le" : "utf8").trimStart();
  if (text === "") throw notAnExport("it is empty");
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    throw notAnExport("the file is cut off or damaged");
  }
}

function readEntry(entry: unknown, index: number): Item | Skipped {
  const { name, sha256: hash, text, base64 } = fieldsOf(entry);
  if (typeof name !== "string") return skipped(`item ${index + 1}`, "it has no name");
  const content = text ?? base64;
  if (typeof content !== "string") return skipped(name, "it has no content");
  const bytes = Buffer.from(content, content === text ? "utf8" : "base64");
  return sha256(bytes) === hash ? { name, bytes } : skipped(name, "it does not match its checksum");
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}
