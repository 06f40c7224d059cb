import { join } from "node:path";
import { errorMessage, Failure } from "../base/failure";
import { sha256 } from "../base/world";
import { discard, flushToDisk, linkOnce } from "../system/files";
import { beginPending, finishPending, type FollowUp, type Pending } from "./pending";
import { putInVault, vaultFolder } from "./vault";
import { shownPath, type Store } from "./workspace";
import { ensureFolder, warnUnlessPrivate, withDraft } from "./write-files";

const TRIES = 10;

export interface Publication {
  folder: string;
  /** Gives another id each time. */
  newId: () => string;
  textOf: (id: string) => string;
  followUp: (path: string, sha256: string) => FollowUp;
}

interface Committed {
  id: string;
  path: string;
  bytes: Buffer;
  pending: Pending;
}

/** Needs the lock. Throws only while no record exists; after the link, a step that fails is a warning. */
export function publishRecord(store: Store, publication: Publication): { id: string; path: string } {
  const { folder } = publication;
  ensureFolder(store, folder);
  const { id, path, bytes, pending } = commit(store, publication);

  try {
    warnUnlessPrivate(store, join(folder, `${id}.md`));
    flushToDisk(folder);
  } catch (error) {
    store.warn(`the note is stored, but ${path} might not survive a power cut (${errorMessage(error)})`);
  }
  try {
    putInVault(store, vaultFolder(store, "written"), [{ name: `${id}.md`, bytes }]);
  } catch (error) {
    store.warn(
      `the note is stored, but would not survive \`git clean\` or the removal of this worktree: ` +
        `the vault cannot be written (${errorMessage(error)}). The next write or \`majordomus doctor --fix\` copies it in`,
    );
  }
  finishPending(store, pending);
  return { id, path };
}

function commit(store: Store, publication: Publication): Committed {
  for (let tries = 0; tries < TRIES; tries++) {
    const id = publication.newId();
    const file = join(publication.folder, `${id}.md`);
    const [path, bytes] = [shownPath(store, file), Buffer.from(publication.textOf(id))];
    const pending = withDraft(store, publication.folder, bytes, (draft) => {
      const hash = sha256(bytes);
      const begun = beginPending(store, { path, sha256: hash }, publication.followUp(path, hash));
      let isLinked = false;
      try {
        isLinked = linkOnce(draft, file);
      } finally {
        if (!isLinked) discard(begun.file);
      }
      return isLinked ? begun : undefined;
    });
    if (pending) return { id, path, bytes, pending };
  }
  throw new Failure("system", `${TRIES} new names in ${shownPath(store, publication.folder)} were all taken`, {
    hint: "nothing was written; try again",
  });
}
