import { spawnSync, type SpawnSyncOptions } from "node:child_process";
import { loadOs } from "../base/builtins";

/** Runs a command line of the user's in their shell; the exit status is as a shell would report it. */
export function runInShell(command: string, options: SpawnSyncOptions): number {
  const { status, signal, error } = spawnSync(command, { ...options, shell: true });
  if (error) throw error;
  return status ?? 128 + (signal ? loadOs().constants.signals[signal] : 0);
}
