import { sep } from "node:path";
import type { Catalog } from "./catalog";
import { readStart } from "../system/read-files";
import { folderHolds } from "./record-folders";

const START_BYTES = 32 * 1024;
const HEADER_END = "\n---\n\n";

/** Leaves out each record whose note plainly opens with this text, at the cost of one short read. */
export function namesNotOpeningWith({ folders }: Catalog, names: readonly string[], opening: string): string[] {
  const wanted = Buffer.from(HEADER_END + opening).toString("latin1");
  const memory = Buffer.allocUnsafe(START_BYTES);
  const filled = folders.filter((folder) => folder.names.length > 0);
  return names.filter((name) => {
    const folder = filled.find((folder) => folderHolds(folder, name))?.path ?? "";
    const start = memory.toString("latin1", 0, readStart(memory, folder + sep + name));
    return !start.startsWith(wanted, start.indexOf(HEADER_END));
  });
}
