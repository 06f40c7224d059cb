// A start always briefs, and one bundle loads faster than two that overlap.
import { briefLate, startAgent } from "../../ops/agents/brief-agent";
import type { Invocation } from "../spec";
import { runHook } from "./hook";

export function run(invocation: Invocation): Promise<undefined> {
  return runHook(invocation, () => ({ briefLate, startAgent }));
}
