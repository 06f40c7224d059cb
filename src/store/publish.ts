import { join } from "node:path";
import { errorMessage } from "../base/errors";
import { Failure } from "../base/failure";
import { sha256 } from "../base/sha256";
import { shownPath, type Store } from "./layout";
import { beginPending, finishPending, type FollowUp, type Pending } from "./pending";
import { vaultFolder } from "./record-folders";
import { putInVault } from "./vault";
import { discard, ensureFolder, flushToDisk, linkOnce, warnUnlessPrivate, withDraft } from "./write-files";

const TRIES = 10;

export interface Publication {
  folder: string;
  text: string;
  /** Gives another id each time. */
  newId: () => string;
  followUp: (path: string, sha256: string) => FollowUp;
}

interface Committed {
  id: string;
  path: string;
  pending: Pending;
}

/** Needs the lock. Throws only while no record exists; after the link, a step that fails is a warning. */
export function publishRecord(store: Store, publication: Publication): { id: string; path: string } {
  const { folder } = publication;
  const bytes = Buffer.from(publication.text);
  ensureFolder(store, folder);
  const { id, path, pending } = withDraft(store, folder, bytes, (draft) =>
    commit(store, publication, draft, sha256(bytes)),
  );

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

function commit(store: Store, publication: Publication, draft: string, hash: string): Committed {
  for (let tries = 0; tries < TRIES; tries++) {
    const id = publication.newId();
    const file = join(publication.folder, `${id}.md`);
    const path = shownPath(store, file);
    const pending = beginPending(store, { path, sha256: hash }, publication.followUp(path, hash));
    let isLinked = false;
    try {
      isLinked = linkOnce(draft, file);
    } finally {
      if (!isLinked) discard(pending.file);
    }
    if (isLinked) return { id, path, pending };
  }
  throw new Failure("system", `${TRIES} new names in ${shownPath(store, publication.folder)} were all taken`, {
    hint: "nothing was written; try again",
  });
}
