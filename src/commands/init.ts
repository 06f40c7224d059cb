import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { POLICY_TEMPLATE } from "../policy/policy";
import { createPolicy } from "../store/policy-file";
import { openWorkspace, shownPath } from "../store/workspace";
import type { Invocation, Outcome } from "./command";

export function initPolicy(world: World): { path: string } {
  const { store } = openWorkspace(world);
  const path = shownPath(store, store.policy);
  if (createPolicy(store, POLICY_TEMPLATE)) return { path };
  throw new Failure("policy_exists", `${path} already exists`, { hint: "edit it, or remove it to start afresh" });
}

export function run({ world }: Invocation): Outcome {
  const written = initPolicy(world);
  return { json: written, text: `${written.path}\n`, isCommitted: true };
}
