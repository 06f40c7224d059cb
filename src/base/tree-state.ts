import type { RecordHeader } from "./results";

/** `head` before the first commit. */
export const NO_COMMIT = "NONE";
/** `branch` on a detached HEAD. */
export const DETACHED = "DETACHED";
/** In place of a blob id: there is no such file. */
export const DELETED = "deleted";
/** In place of a blob id: the file is too large, or not a plain file. */
export const UNHASHED = "unhashed";

/** `working_tree` when git failed to tell. No file is listed then. */
export const UNKNOWN_TREE = "unknown";

/** A working tree at one moment: a commit, and the files that differed from it. */
export type TreeState = Pick<
  RecordHeader,
  "head" | "working_tree" | "changed_files" | "changed_blobs" | "changed_files_total"
>;

export function cleanTreeState(head: string): TreeState {
  return { head, working_tree: "clean", changed_files: [] };
}

/** Also what keeps a value from a record from reaching git as an option. */
export function isObjectId(text: string): boolean {
  return /^[0-9a-f]{7,64}$/.test(text);
}

/** A relative path that cannot leave the folder that it is joined to. */
export function isInsidePath(path: string): boolean {
  return path !== "" && !/^(?:[\\/]|[A-Za-z]:[\\/])|(?:^|[\\/])\.\.(?:[\\/]|$)|\0/.test(path);
}

export function parentsOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}
