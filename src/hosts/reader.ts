// Finding and reading a host's files. A transcript is untrusted, undocumented, and of any size.
import { closeSync, constants, openSync, readSync } from "node:fs";
import { sep } from "node:path";
import type { Conversation } from "../base/conversation";
import { orElse } from "../base/failure";
import { objectsOf, parseJsonObject, textOf, type JsonObject } from "../base/text";
import type { Environment } from "../base/world";
import { listFolder, withPlainFile } from "../system/files";
import type { Turns } from "./turns";

export interface TranscriptFile extends Conversation {
  path: string;
  modifiedAt: number;
}

/** Where a conversation began. One from outside counts only if it mentions the worktree, and one with no place never. */
type Place = "inside" | "outside" | undefined;

export interface TranscriptReader {
  list: (root: string, env: Environment) => { id: string; path: string; place: Place; modifiedAt?: number }[];
  /** Where a conversation may be now, likeliest first. By default at `told`, the path that its hooks were given. */
  pathsOf?: (id: string, env: Environment, told: string) => string[];
  read: (file: TranscriptFile, turns: Turns, env: Environment) => void;
}

const HEAD = Buffer.allocUnsafe(4096);
const CHUNK_BYTES = 1024 * 1024;
/** More than a request to a model may hold. A longer line is passed over, so that memory stays bounded. */
const MAX_LINE_BYTES = 32 * CHUNK_BYTES;

/** One folder that cannot be listed must not hide the others. */
export function namesIn(folder: string): string[] {
  return orElse([], () => listFolder(folder));
}

/** The files of JSON lines in a folder, and down to `depth` below it. `join` would be slow for thousands. */
export function filesBelow(folder: string, depth = 0): string[] {
  return namesIn(folder).flatMap((name) => {
    if (/\.jsonl(?:\.zst)?$/.test(name)) return folder + sep + name;
    return depth > 0 ? filesBelow(folder + sep + name, depth - 1) : [];
  });
}

export function placeOf(folder: string | undefined, root: string): Place {
  if (!folder) return undefined;
  const [it, here] = [withSlash(folder), withSlash(root)];
  if (it.startsWith(here)) return "inside";
  return here.startsWith(it) ? "outside" : undefined;
}

function withSlash(path: string): string {
  const spelt = sep === "/" ? path : path.replaceAll("\\", "/").toLowerCase();
  return spelt.endsWith("/") ? spelt : `${spelt}/`;
}

/** The first bytes of a file, in three system calls: it runs for every transcript of every project. */
export function readHead(path: string, length = HEAD.length): string {
  return orElse("", () => {
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return HEAD.toString("utf8", 0, readSync(descriptor, HEAD, 0, length, 0));
    } finally {
      closeSync(descriptor);
    }
  });
}

/** Each piece between two separators, up to the byte `end`. Its bytes last only until the next is asked for. */
export function* piecesOf(path: string, separator: string, end = Infinity): Generator<Buffer> {
  const mark = Buffer.from(separator);
  let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let position = 0; ;) {
    const length = Math.min(buffer.length, end - position);
    const count = withPlainFile(path, constants.O_RDONLY, (file) => readSync(file, buffer, 0, length, position));
    const bytes = buffer.subarray(0, count);
    let start = 0;
    for (let at; (at = bytes.indexOf(mark, start)) >= 0; start = at + mark.length) yield bytes.subarray(start, at);
    if (count < buffer.length) {
      yield bytes.subarray(start);
      return;
    }
    if (start === 0 && count < MAX_LINE_BYTES) buffer = Buffer.allocUnsafe(2 * count);
    else position += start || count;
  }
}

/** The lines of a file, but for damaged ones and those whose first bytes match `skipped`. */
export function* jsonLinesOf(path: string, skipped: Pick<RegExp, "test">, end?: number): Generator<JsonObject> {
  for (const line of piecesOf(path, "\n", end)) {
    const head = line.toString("latin1", 0, 160);
    // After a crash, zeros may stand before the next line.
    const start = head.startsWith("{") ? 0 : line.indexOf('{"');
    const entry = start < 0 || skipped.test(head) ? undefined : parseJsonObject(line.toString("utf8", start));
    if (entry) yield entry;
  }
}

/** From the first opening tag to the last closing one. */
export function between(tag: string, text = ""): string | undefined {
  const [start, end] = [text.indexOf(`<${tag}>`), text.lastIndexOf(`</${tag}>`)];
  return start >= 0 && end > start ? text.slice(start + `<${tag}>`.length, end) : undefined;
}

/** The objects in a text of JSON, which holds one or a list of them. */
export function objectsIn(text: unknown): JsonObject[] {
  return objectsOf([orElse(undefined, (): unknown => JSON.parse(textOf(text) ?? ""))].flat());
}
