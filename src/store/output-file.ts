// Where a file that the user asks for, such as an export or the board's page, may be written.
import { constants, lstatSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Failure } from "../base/failure";
import { readRange, withPlainFile, withSlashes } from "../system/files";
import { isWithin, realPath, type Store } from "./workspace";

/** Any worktree's store, and the folders that lead to it. */
const STORE_PATH = /\/\.ai(?:\/local(?:\/state(?:\/.*)?)?)?$/is;

/** The real path to write. It lies in no store, and holds nothing, or an earlier file that begins as its kind does. */
export function checkedOutputFile(store: Store, given: string, kind: { opening: string; name: string }): string {
  const folder = realPath(dirname(given));
  const path = join(folder ?? dirname(given), basename(given));
  const ours = [store.state, store.handovers, store.closings, store.vault].map((each) => realPath(each) ?? each);
  const isInStore = (file: string): boolean =>
    STORE_PATH.test(withSlashes(file)) || ours.some((each) => isWithin(file, each));
  if (isInStore(given) || isInStore(path)) {
    throw new Failure("unsafe_path", `${given} is where Majordomus keeps its records`, { hint: "name another place" });
  }
  if (folder === undefined || !statSync(folder).isDirectory()) {
    throw new Failure("not_found", `there is no folder ${dirname(given)}`, { hint: "make it, or name another file" });
  }
  const isOfKind = (file: number, size: number): boolean =>
    size === 0 || readRange(file, 0, kind.opening.length).toString() === kind.opening;
  const there = lstatSync(path, { throwIfNoEntry: false });
  if (!there || (there.isFile() && withPlainFile(path, constants.O_RDONLY, isOfKind))) return path;
  throw new Failure("file_exists", `${given} exists and is not ${kind.name}`, { hint: "remove it, or name another" });
}
