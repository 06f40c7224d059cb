// A ref is named after a person, so two projects that sync to one remote would meet in it. Root commits tell them apart.
import { Failure } from "../base/failure";
import { rootCommits } from "../git/all-history";
import type { Checkout } from "../git/checkout";
import { knownCommits } from "../git/commits";
import { isRecordName } from "../store/record";
import type { SyncedRef } from "./known-remotes";
import type { Round } from "./round";

const MAX_ROOTS = 100;

/** Refuses a ref that is surely another project's. Returns a way to get the roots that a push should add. */
export function checkProject(checkout: Checkout, place: SyncedRef, { contents, catalog }: Round): () => string[] {
  if (knownCommits(checkout.git, contents.roots).size > 0) return () => [];
  const ownRoots = (): string[] => rootCommits(checkout).slice(-MAX_ROOTS);
  // A history that was rewritten has new roots, and the same records.
  const sharesRecord = catalog.folders.some(
    ({ origin, names }) =>
      (origin === "written" || origin === "synced" || origin === "teammate") &&
      names.some((name) => isRecordName(name) && contents.records.has(name)),
  );
  if (contents.roots.length === 0 || sharesRecord || ownRoots().length === 0) return ownRoots;
  throw new Failure("other_repository", `${place.ref} on ${place.remote} holds the records of another project`, {
    causes: ["this repository has none of that project's root commits; nothing was taken or sent"],
    hint: "give each project a remote of its own; if this one's history was rewritten, delete that ref and sync again",
  });
}
