// The little that a hook reads of a host's own files. A transcript can be hundreds of megabytes long.
import { constants, existsSync } from "node:fs";
import { parseJsonObject, type JsonObject } from "../base/text";
import { readRange, withPlainFile } from "../system/files";

const TAIL_BYTES = 1024 * 1024;
const NEWLINE = 10;
/** A search gives up after so many lines that hold its word but are not the one sought. */
const MAX_PARSED = 50;

/** At most `length` bytes from one end of a file; none if it cannot be read. */
export function readEnd(path: string, end: "head" | "tail", length = TAIL_BYTES): Buffer {
  try {
    return withPlainFile(path, constants.O_RDONLY, (descriptor, size) => {
      const count = Math.min(length, size);
      return readRange(descriptor, end === "head" ? 0 : size - count, count);
    });
  } catch {
    return Buffer.alloc(0);
  }
}

/** A number in the first of these files that sets it. A search spares a hook the parsers of JSONC and TOML. */
export function numberInSettings(key: string, paths: string[]): number | undefined {
  const setting = new RegExp(`(?:^|[{,])[ \\t]*"?${key}"?\\s*[:=]\\s*"?([\\d._]+)`, "m");
  for (const path of paths.filter((each) => existsSync(each))) {
    const value = Number(setting.exec(readEnd(path, "head").toString())?.[1]?.replaceAll("_", ""));
    if (value > 0) return value;
  }
  return undefined;
}

/**
 * What `pick` finds in the last line that has `word`, and where that is: -1 for nowhere. A string must be a whole key
 * or value. Searching the bytes spares a hook the parsing of all other lines.
 */
export function findLast<T>(
  bytes: Buffer,
  word: string | Buffer,
  pick: (entry: JsonObject) => T | undefined | false,
): { at: number; found?: T } {
  for (let before = bytes.length, tries = 0; before > 0 && tries < MAX_PARSED; tries++) {
    const at = bytes.lastIndexOf(typeof word === "string" ? `"${word}"` : word, before - 1);
    if (at < 0) break;
    before = bytes.lastIndexOf(NEWLINE, at) + 1;
    const end = bytes.indexOf(NEWLINE, at);
    const entry = parseJsonObject(bytes.toString("utf8", before, end < 0 ? bytes.length : end));
    const found = entry && pick(entry);
    if (found !== undefined && found !== false) return { at, found };
  }
  return { at: -1 };
}
