import { safeLine } from "../../base/text";
import { resolvePath } from "../../ops/resolve-path";
import { NOTHING_RESOLVED, resolveOptions } from "../resolve-flags";
import type { Invocation, Outcome } from "../spec";
import { STDERR, writeAll } from "../terminal";

export function run({ world, flags }: Invocation): Outcome {
  const path = resolvePath(world, resolveOptions(flags));
  if (path === undefined) writeAll(STDERR, NOTHING_RESOLVED);
  // With --json the full resolution runs instead.
  return { json: null, text: path === undefined ? "" : `${safeLine(path)}\n` };
}
