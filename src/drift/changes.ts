import type { DriftedFile } from "../base/results";
import { DELETED, UNHASHED } from "../base/tree-state";
import type { FileVersions } from "./versions";

export type FileChange = Omit<DriftedFile, "named">;

/** In SHA-1 and in SHA-256. Two empty files are alike by chance. */
const EMPTY_BLOB = /^(?:e69de29bb2d1d6434b8b|473a0f4c3be8a93681a2)/;

/** The files whose content differs, with each deletion and addition that belong together as one rename. */
export function changesOf(versions: ReadonlyMap<string, FileVersions>): FileChange[] {
  const changed = [...versions].filter(([, file]) => !file.isUncertain && (file.then !== file.now || file.isUndone));
  const added = new Map(changed.filter(([, { then }]) => then === DELETED));
  const addedByContent = new Map<string, string[]>();
  for (const [path, { now }] of added) {
    const alike = addedByContent.get(now);
    if (alike) alike.push(path);
    else if (now !== UNHASHED && !EMPTY_BLOB.test(now)) addedByContent.set(now, [path]);
  }

  const targetOf = ({ then, renamedTo }: FileVersions): string | undefined => {
    // It may have moved once in a commit and again since.
    const byGit = [renamedTo, versions.get(renamedTo ?? "")?.renamedTo].find((path) => added.has(path ?? ""));
    if (byGit !== undefined) return byGit;
    const sameContent = addedByContent.get(then) ?? [];
    while (sameContent.length > 0 && !added.has(sameContent.at(-1) ?? "")) sameContent.pop();
    return sameContent.pop();
  };

  const changes: FileChange[] = [];
  for (const [path, file] of changed) {
    if (file.then === DELETED) continue;
    const to = file.now === DELETED ? targetOf(file) : undefined;
    if (to !== undefined) added.delete(to);
    changes.push({
      path,
      change: file.now !== DELETED ? "modified" : to === undefined ? "deleted" : "renamed",
      to: to ?? null,
    });
  }
  return changes.concat([...added.keys()].map((path) => ({ path, change: "added", to: null })));
}
