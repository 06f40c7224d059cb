// Where a file that the user asks for, such as an export or the board's page, may be written.
import { constants, lstatSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { Failure } from "../base/failure";
import { readRange, withPlainFile } from "../system/files";
import { isWithin, realPath, type Store } from "./workspace";

export interface OutputKind {
  /** How every such file begins. */
  opening: string;
  /** As in `an export file`. */
  name: string;
}

/** Any worktree's store, and the folders that lead to it. */
const STORE_PATH = /\/\.ai(?:\/local(?:\/state(?:\/.*)?)?)?$/is;

/** The real path to write. It lies in no store, and holds nothing, an empty file or an earlier one of this kind. */
export function checkedOutputFile(store: Store, given: string, kind: OutputKind): string {
  const folder = realPath(dirname(given));
  const path = join(folder ?? dirname(given), basename(given));
  if ([given, path].some((each) => isInStore(store, each))) {
    const fact = `${given} is where Majordomus keeps its records, and nothing else may stay there`;
    throw new Failure("unsafe_path", fact, { hint: "name a file somewhere else" });
  }
  if (folder === undefined || !statSync(folder).isDirectory()) {
    throw new Failure("not_found", `there is no folder ${dirname(given)}`, { hint: "make it, or name another file" });
  }
  const there = lstatSync(path, { throwIfNoEntry: false });
  if (!there || (there.isFile() && (there.size === 0 || beginsWith(path, kind.opening)))) return path;
  throw new Failure("file_exists", `${given} exists and is not ${kind.name}`, {
    hint: "name another file, or remove that one first",
  });
}

function isInStore({ state, handovers, closings, vault }: Store, path: string): boolean {
  return (
    STORE_PATH.test(path.replaceAll(sep, "/")) ||
    [state, handovers, closings, vault].some((folder) => isWithin(path, realPath(folder) ?? folder))
  );
}

function beginsWith(path: string, opening: string): boolean {
  return withPlainFile(path, constants.O_RDONLY, (file) => readRange(file, 0, opening.length)).toString() === opening;
}
