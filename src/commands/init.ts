import { Failure } from "../base/failure";
import { POLICY_TEMPLATE } from "../policy/policy";
import { createPolicy } from "../store/policy-file";
import { openWorkspace, shownPath } from "../store/workspace";
import type { Invocation, Outcome } from "./command";

export function run({ world }: Invocation): Outcome {
  const { store } = openWorkspace(world);
  const path = shownPath(store, store.policy);
  if (createPolicy(store, POLICY_TEMPLATE)) return { json: { path }, text: `${path}\n`, isCommitted: true };
  throw new Failure("policy_exists", `${path} already exists`, { hint: "edit it, or remove it to start afresh" });
}
