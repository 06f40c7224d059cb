import type { RecordHeader } from "../base/results";
import type { World } from "../base/world";
import { runInShell } from "./programs";

export type Verification = Required<Pick<RecordHeader, "verify_command" | "verify_exit" | "verify_seconds">>;

export function runVerification(world: World, command: string): Verification {
  const started = process.hrtime.bigint();
  // Our stdout carries only the record's path.
  const status = runInShell(command, { cwd: world.cwd, env: world.env, stdio: ["ignore", 2, 2] });
  const seconds = Math.round(Number(process.hrtime.bigint() - started) / 1e9);
  return { verify_command: command, verify_exit: status, verify_seconds: seconds };
}
