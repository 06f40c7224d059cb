// The bare repository through which one ref of one remote is synced. It is only a cache.
//
// A sync takes it by renaming it to a draft, and puts it back when it has ended well. So no lock is needed: a second
// sync at the same time begins with an empty one, and what a killed sync leaves is swept like any other draft.
//
// Its name begins with the number of forgotten ids at the time when it held none of their text. Markers are never
// removed, so a repository of any other number is stale.
import * as fs from "node:fs";
import { join } from "node:path";
import { isObjectId } from "../base/tree-state";
import { bareRepositoryFiles, formatOfId, type ObjectFormat } from "../git/bare";
import { forgottenIds, vaultDrafts } from "../store/vault";
import type { Store } from "../store/workspace";
import { createFile, ensureFolder, FOLDER_MODE, giveToOwner } from "../store/write-files";
import {
  discard,
  FILE_MODE,
  isAbsence,
  listFolder,
  moveFile,
  newDraftPath,
  readPlainFile,
  removeFile,
  sweepDrafts,
} from "../system/files";

export interface PrivateRepository {
  gitDir: string;
  format: ObjectFormat;
  /** The remote's commit that is here. */
  tip: string | undefined;
  /** A commit whose records have all been compared with ours and found the same. */
  compared: string | undefined;
  /** It may hold text that must not stay, or be half written. */
  isDamaged: boolean;
  /** A newer tip was fetched into it. */
  hasGrown?: boolean;
  forgottenCount: number;
}

const STATE_FILE = "majordomus-state";
/** Each fetch and push adds a pack. Past this many, beginning anew is cheaper than searching them. */
const MAX_PACKS = 200;

function cacheFolder(store: Store): string {
  return join(store.vault, "sync", "repositories");
}

/** With no `key`, or none kept under it, an empty one. */
export function takeRepository(store: Store, key: string | undefined, format: ObjectFormat): PrivateRepository {
  const drafts = vaultDrafts(store);
  ensureFolder(store, drafts);
  sweepDrafts(drafts);
  const gitDir = newDraftPath(drafts);
  const forgottenCount = forgottenIds(store).size;
  const repository = { gitDir, format, tip: undefined, compared: undefined, isDamaged: false, forgottenCount };
  if (key !== undefined && moveAway(join(cacheFolder(store), `${forgottenCount}-${key}`), gitDir)) {
    const state = readPlainFile(join(gitDir, STATE_FILE), 1024);
    const [tip = "", compared = ""] = state.kind === "read" ? state.bytes.toString().split("\n") : [];
    if (isObjectId(tip)) {
      return { ...repository, format: formatOfId(tip), tip, compared: isObjectId(compared) ? compared : undefined };
    }
  }
  emptyRepository(store, repository, format);
  return repository;
}

export function emptyRepository(store: Store, repository: PrivateRepository, format: ObjectFormat): void {
  const { gitDir } = repository;
  fs.rmSync(gitDir, { recursive: true, force: true });
  // Every folder that git needs is made here, so that it is the user's even if root's sync is killed.
  for (const folder of ["objects/pack", "refs"]) ensureFolder(store, join(gitDir, folder));
  for (const [name, text] of Object.entries(bareRepositoryFiles(format))) {
    createFile(store, join(gitDir, name), text);
  }
  Object.assign(repository, { format, tip: undefined, compared: undefined, isDamaged: false });
}

/** Keeps it for the next sync if that is safe and of use, and removes it otherwise. */
export function putBack(store: Store, key: string | undefined, repository: PrivateRepository): void {
  const { gitDir, tip, compared = "", isDamaged, forgottenCount } = repository;
  try {
    const packs = listFolder(join(gitDir, "objects/pack")).filter((name) => name.endsWith(".pack"));
    if (key === undefined || tip === undefined || isDamaged || packs.length > MAX_PACKS) return;
    fs.writeFileSync(join(gitDir, STATE_FILE), `${tip}\n${compared}\n`);
    makeTreePrivate(store, gitDir);
    ensureFolder(store, cacheFolder(store));
    moveFile(gitDir, join(cacheFolder(store), `${forgottenCount}-${key}`));
  } catch {
    // Another sync has put its own back first, or there is no room. The next one fetches again.
  } finally {
    discard(gitDir);
    // After the rename: `forget` may have marked a record, and looked for repositories, in between.
    if (key !== undefined) purgeStaleRepositories(store);
  }
}

/** Removes each repository that may hold the text of a forgotten record. */
export function purgeStaleRepositories(store: Store): void {
  const names = listFolder(cacheFolder(store));
  const current = names.length === 0 ? "" : `${forgottenIds(store).size}-`;
  for (const name of names.filter((name) => !name.startsWith(current))) {
    ensureFolder(store, vaultDrafts(store));
    const draft = newDraftPath(vaultDrafts(store));
    if (moveAway(join(cacheFolder(store), name), draft)) fs.rmSync(draft, { recursive: true, force: true });
  }
}

/** Runs `use` on a new file in the repository that has no name, so that it cannot outlive us. */
export async function withScratchFile<T>(
  { gitDir }: PrivateRepository,
  use: (writing: number, reading: number) => T | Promise<T>,
): Promise<T> {
  const path = newDraftPath(gitDir);
  const writing = fs.openSync(path, "wx", FILE_MODE);
  const reading = fs.openSync(path, "r");
  try {
    discard(path);
    return await use(writing, reading);
  } finally {
    fs.closeSync(writing);
    fs.closeSync(reading);
  }
}

function moveAway(from: string, draft: string): boolean {
  try {
    // Those who cannot see our process judge a draft by its age.
    fs.lutimesSync(from, new Date(), new Date());
    moveFile(from, draft);
  } catch (error) {
    if (isAbsence(error)) return false;
    throw error;
  }
  // A link in its place would lead git's writes out of the vault.
  return fs.lstatSync(draft).isDirectory() || !removeFile(draft);
}

/** Git makes its packs read-only and readable by all, and knows nothing of whose worktree this is. */
function makeTreePrivate(store: Store, folder: string): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) continue;
    fs.chmodSync(path, entry.isDirectory() ? FOLDER_MODE : FILE_MODE);
    giveToOwner(store, path);
    if (entry.isDirectory()) makeTreePrivate(store, path);
  }
}
