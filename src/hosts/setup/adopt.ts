import { lstatSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { quotePath } from "../../base/text";
import { fileNames, readCatalog } from "../../store/catalog";
import type { Store } from "../../store/layout";
import { listFolder } from "../../system/files";

/** The likeliest first. */
const NOTE_NAMES = [
  /^hand[-_ ]?(?:off|over)$/i,
  /(?<![a-z])hand[-_ ]?(?:off|over)(?!.*template)/i,
  /^(?:next[-_ ]?(?:session|steps)|session[-_ ]?(?:notes|state|summary)|continue(?:[-_ ]here)?|progress)$/i,
];
const TEXT_ENDING = /\.(?:md|markdown|txt)$/i;

/** A note that was kept by hand at the root of a repository with no record yet, and what to run in `cwd` to store it. */
export function findNoteToAdopt(store: Store, cwd: string): { name: string; command: string } | undefined {
  const names = listFolder(store.root)
    .filter((name) => TEXT_ENDING.test(name))
    .sort();
  const name = NOTE_NAMES.flatMap((pattern) =>
    names.filter((candidate) => pattern.test(candidate.replace(TEXT_ENDING, ""))),
  ).find((candidate) => hasText(join(store.root, candidate)));
  if (name === undefined || fileNames(readCatalog(store)).length > 0) return undefined;
  const path = relative(cwd, join(store.root, name)).replaceAll(sep, "/");
  return { name, command: `majordomus handover --file ${quotePath(path)}` };
}

/** Not a link: in a cloned repository it could lead to any file of the user's. */
function hasText(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && stats.isFile() && stats.size > 0;
}
