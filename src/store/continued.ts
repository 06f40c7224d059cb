// Who ran `continue` on what, one small file for each conversation in each worktree, and one for its people.
import { join } from "node:path";
import { DAY } from "../base/time";
import { discard, readJsonFile } from "../system/files";
import type { Store } from "./layout";
import { listVaultFolder } from "./record-folders";
import { ensureFolder, replaceFile } from "./write-files";

export interface ContinuedMark {
  /** Absent for a person. */
  conversation?: string;
  /** The id of a record of the thread. */
  record: string;
  /** The id of the newest record that mattered then; `record` if absent. */
  after?: string;
  at: number;
}

type Worktree = { commonDir: string; gitDir: string };

const SCHEMA_VERSION = 1;
const LIFETIME = 14 * DAY;

/** Named for the git directory, which is the same after a move and in a container. */
function folderOf(store: Store, { commonDir, gitDir }: Worktree): string {
  return join(store.vault, "continued", encodeURIComponent(`.git${gitDir.slice(commonDir.length)}`).slice(1));
}

export function readContinued(store: Store, worktree: Worktree): ContinuedMark[] {
  return readMarks(store, folderOf(store, worktree)).map(({ mark }) => mark);
}

export function markContinued(store: Store, worktree: Worktree, mark: ContinuedMark): void {
  const folder = folderOf(store, worktree);
  ensureFolder(store, folder);
  for (const old of readMarks(store, folder)) if (mark.at - old.mark.at > LIFETIME) discard(old.file);
  const name = `${(mark.conversation ?? "person").replace(/[^\w-]/g, "_")}.json`;
  replaceFile(store, join(folder, name), `${JSON.stringify({ schema_version: SCHEMA_VERSION, ...mark })}\n`, {
    flush: false,
  });
}

function readMarks(store: Store, folder: string): { file: string; mark: ContinuedMark }[] {
  return listVaultFolder(store, folder).flatMap((name) => {
    const file = join(folder, name);
    const content = name.startsWith(".") ? undefined : readJsonFile(file, 4096);
    const isMark =
      content?.schema_version === SCHEMA_VERSION &&
      typeof content.record === "string" &&
      typeof content.at === "number";
    return isMark ? { file, mark: content as unknown as ContinuedMark } : [];
  });
}
