import { closeSync, constants, openSync, readSync } from "node:fs";
import { sep } from "node:path";
import type { Catalog } from "./catalog";
import { shelfHolds } from "./shelves";

const START_BYTES = 32 * 1024;
const HEADER_END = "\n---\n\n";

/** Leaves out each record whose note plainly opens with this text, at the cost of one short read. */
export function namesNotOpeningWith({ shelves }: Catalog, names: readonly string[], opening: string): string[] {
  const wanted = Buffer.from(HEADER_END + opening).toString("latin1");
  const memory = Buffer.allocUnsafe(START_BYTES);
  const filled = shelves.filter((shelf) => shelf.names.length > 0);
  return names.filter((name) => {
    const folder = filled.find((shelf) => shelfHolds(shelf, name))?.folder ?? "";
    const start = memory.toString("latin1", 0, readStart(memory, folder + sep + name));
    return !start.startsWith(wanted, start.indexOf(HEADER_END));
  });
}

/** How many bytes were read; none from a file that cannot be. */
export function readStart(memory: Buffer, file: string): number {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    // Reading from a position fails on a FIFO.
    return readSync(descriptor, memory, 0, memory.length, 0);
  } catch {
    return 0;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
