import type { ResolveOptions } from "../ops/resolve-path";
import type { Flags } from "./spec";

export const NOTHING_RESOLVED = "No relevant handover.\n";

export function resolveOptions(flags: Flags): ResolveOptions {
  return { task: flags.text("task"), newest: flags.has("newest"), branch: flags.text("branch") };
}
