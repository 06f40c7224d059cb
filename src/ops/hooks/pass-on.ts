// An agent's sandbox may keep it from the vault, as Codex's does. Its hooks run outside, and do what it could not.
import { readDirtyFiles } from "../../git/status";
import { catchUpVault } from "../../store/catch-up";
import { idOfName } from "../../store/record";
import { findSnapshot } from "../../store/snapshots";
import { takeSnapshot } from "../take-snapshot";
import { pruneSnapshots } from "../thread-snapshots";
import { gatherThreads } from "../threads/gather";
import type { HookRun } from "./run";

/** At the end of a turn in which a note was written: gives it its copy in the vault, and the code as it is now. */
export function passNotesOn({ workspace, policy, before }: HookRun): void {
  const gathered = gatherThreads(workspace);
  const { catalog, list, threads, checkout, store } = gathered;
  catchUpVault(catalog);
  const since = (before.promptedAt ?? before.began.at) - 1000;
  const note = list.entries.findLast(({ filing }) => filing.conversation === before.key);
  if (!note || note.filing.ends || note.filing.branch !== checkout.branch || note.createdAt < since) return;
  const owner = { record: idOfName(note.name) };
  if (findSnapshot(store, owner)) return;
  pruneSnapshots(gathered, threads.of(note));
  takeSnapshot(workspace, policy, readDirtyFiles(checkout.git, "--no-renames"), owner);
}
