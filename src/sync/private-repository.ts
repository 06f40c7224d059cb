// The bare repository through which one ref of one remote is synced. It is only a cache.
//
// A sync takes it by renaming it to a draft, and puts it back when it has ended well. So no lock is needed: a second
// sync at the same time begins with an empty one, and what a killed sync leaves is swept like any other draft.
//
// Its name begins with the number of forgotten ids at the time when it held none of their text. That number only
// grows, so a repository of any other is stale.
import * as fs from "node:fs";
import { join } from "node:path";
import { orElse, succeeds } from "../base/failure";
import { isObjectId } from "../base/tree-state";
import { bareRepositoryFiles, formatOfId, LOCAL_TIP } from "../git/bare";
import { forgottenIds, vaultDrafts } from "../store/vault";
import type { Store } from "../store/workspace";
import { createFile, ensureFolder, FOLDER_MODE, giveToOwner } from "../store/write-files";
import {
  ABSENT,
  discard,
  FILE_MODE,
  listFolder,
  moveFile,
  newDraftPath,
  removeFile,
  sweepDrafts,
} from "../system/files";

export interface PrivateRepository {
  gitDir: string;
  /** The commit that it came with. Each record in that has been compared with ours, and found the same. */
  known?: string;
  /** Where it is put back. Unset once it may hold text that must not stay, or be half written. */
  home?: string;
}

/** Each fetch and push adds a pack and its index. Past this, beginning anew is cheaper than searching them. */
const MAX_FILES = 400;

function cacheFolder(store: Store): string {
  return join(store.vault, "sync", "repositories");
}

/** The one that is kept under `key`, if it is of use for fetching `tip`; else an empty one. */
export function takeRepository(store: Store, key?: string, tip?: string): PrivateRepository {
  ensureFolder(store, vaultDrafts(store));
  sweepDrafts(vaultDrafts(store));
  const gitDir = newDraftPath(vaultDrafts(store));
  const home = key && join(cacheFolder(store), `${forgottenIds(store).size}.${key}`);
  if (home && moveAway(home, gitDir)) {
    const known = orElse("", () => fs.readFileSync(join(gitDir, LOCAL_TIP), "utf8").trim());
    // Nothing of a ref that was deleted may find its way back.
    if (isObjectId(known) && known.length === tip?.length) return { gitDir, known, home };
    fs.rmSync(gitDir, { recursive: true });
  }
  const format = tip === undefined ? (store.checkout?.git.objectFormat ?? "sha1") : formatOfId(tip);
  // Every folder that git needs is made here, so that it is the user's even if root's sync is killed.
  for (const folder of ["objects/pack", "refs"]) ensureFolder(store, join(gitDir, folder));
  for (const [name, text] of Object.entries(bareRepositoryFiles(format))) createFile(store, join(gitDir, name), text);
  return { gitDir, home };
}

export function putBack(store: Store, { gitDir, home }: PrivateRepository): void {
  try {
    const paths = home ? fs.readdirSync(gitDir, { recursive: true, encoding: "utf8" }) : [];
    if (!home || paths.length > MAX_FILES || !fs.existsSync(join(gitDir, LOCAL_TIP))) return;
    // Git makes its packs readable by all, and knows nothing of whose worktree this is.
    for (const path of paths.map((each) => join(gitDir, each))) {
      const stats = fs.lstatSync(path);
      if (stats.isSymbolicLink()) return;
      fs.chmodSync(path, stats.isDirectory() ? FOLDER_MODE : FILE_MODE);
      giveToOwner(store, path);
    }
    ensureFolder(store, cacheFolder(store));
    moveFile(gitDir, home);
  } catch {
    // Another sync has put its own back first, or there is no room. The next one fetches again.
  } finally {
    discard(gitDir);
    // After the rename: `forget` may have marked a record, and looked for repositories, in between.
    if (home) purgeStaleRepositories(store);
  }
}

/** Removes each repository that may hold the text of a forgotten record. */
export function purgeStaleRepositories(store: Store): void {
  const current = `${forgottenIds(store).size}.`;
  for (const name of listFolder(cacheFolder(store)).filter((each) => !each.startsWith(current))) {
    ensureFolder(store, vaultDrafts(store));
    const draft = newDraftPath(vaultDrafts(store));
    if (moveAway(join(cacheFolder(store), name), draft)) fs.rmSync(draft, { recursive: true, force: true });
  }
}

function moveAway(from: string, draft: string): boolean {
  // Those who cannot see our process judge a draft by its age.
  const touch = (): void => fs.lutimesSync(from, new Date(), new Date());
  if (!succeeds(ABSENT, touch) || !succeeds(ABSENT, () => moveFile(from, draft))) return false;
  // A link in its place would lead git's writes out of the vault.
  return fs.lstatSync(draft).isDirectory() || !removeFile(draft);
}
