// A whole conversation, read from a host's own transcript where no hook was listening.
import { statSync } from "node:fs";
import { isJsonObject, parseJsonObject, type JsonObject } from "../base/json";
import type { Environment } from "../base/world";
import type { HostHappening } from "./event";
import { readEnd } from "./transcript";

export interface PastEvent {
  /** Milliseconds since the epoch. */
  at: number;
  event: HostHappening;
}

export interface TranscriptReader {
  /** The folder that holds the host's transcripts. */
  folder: (env: Environment) => string;
  /** The transcripts that may be of the worktree at `root`. */
  list: (folder: string, root: string) => string[];
  /** Reads little. Undefined for a format that is not known. */
  identify: (path: string) => { id: string; cwd: string; isSubagent?: boolean } | undefined;
  /** Takes each entry in turn, and may remember earlier ones. */
  translator: () => (entry: JsonObject) => HostHappening[];
}

export interface History {
  path: string;
  id: string;
  cwd: string;
  events: PastEvent[];
  /** The middle of a long transcript was not read. */
  isCut: boolean;
  /** A newer transcript in which no conversation could be made out. */
  passedOver?: string;
}

export type HistorySearch =
  ({ kind: "found" } & History) | { kind: "unknown format"; path: string } | { kind: "none"; folder: string };

const HEAD_BYTES = 4 * 1024 * 1024;
const TAIL_BYTES = 28 * 1024 * 1024;
const MAX_OPENED = 2000;

/** The newest conversation that `isWanted` and in which anything was asked or done. */
export function findHistory(
  reader: TranscriptReader,
  root: string,
  env: Environment,
  isWanted: (conversation: { id: string; cwd: string }) => boolean,
): HistorySearch {
  const folder = reader.folder(env);
  const files = reader.list(folder, root).flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size > 0 ? { path, size: stats.size, modifiedAt: stats.mtimeMs } : [];
  });
  files.sort((left, right) => right.modifiedAt - left.modifiedAt);
  let unknown: string | undefined;
  for (const { path, size, modifiedAt } of files.slice(0, MAX_OPENED)) {
    const identity = reader.identify(path);
    if (!identity) unknown ??= path;
    if (!identity || identity.isSubagent || !isWanted(identity)) continue;
    const isCut = size > HEAD_BYTES + TAIL_BYTES;
    const parts = isCut
      ? [readEnd(path, "head", HEAD_BYTES), readEnd(path, "tail", TAIL_BYTES)]
      : [readEnd(path, "head", size)];
    const translate = reader.translator();
    const events = parts.flatMap(entriesOf).flatMap((entry) => {
      const at = Date.parse(String(entry.timestamp)) || modifiedAt;
      return translate(entry).map((event) => ({ at, event }));
    });
    const isSomething = ({ event }: PastEvent): boolean =>
      event.kind === "prompt" ? event.text !== undefined : event.kind === "tool" && event.edited.length > 0;
    if (events.some(isSomething)) return { kind: "found", path, ...identity, events, isCut, passedOver: unknown };
    unknown ??= path;
  }
  return unknown === undefined ? { kind: "none", folder } : { kind: "unknown format", path: unknown };
}

/** A line that is damaged, or cut by the limit, is passed over. */
function entriesOf(bytes: Buffer): JsonObject[] {
  return bytes.toString().split("\n").map(parseJsonObject).filter(isJsonObject);
}
