import { initPolicy } from "../../ops/init";
import type { Invocation, Outcome } from "../spec";

export function run({ world }: Invocation): Outcome {
  const written = initPolicy(world);
  return { json: written, text: `${written.path}\n`, isCommitted: true };
}
