import { resolve, sep } from "node:path";
import { Failure } from "../base/failure";

/** The absolute path of a file to write. Resolving alone would turn `new/` into a file named `new`. */
export function outputPath(cwd: string, given: string): string {
  if (!/\/\.{0,2}$/.test(given.replaceAll(sep, "/"))) return resolve(cwd, given);
  throw new Failure("usage", `${given} names a folder`, { hint: "add the name of the file to write" });
}
