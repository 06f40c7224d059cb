import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { POLICY_TEMPLATE } from "../policy/template";
import { shownPath } from "../store/layout";
import { createPolicy } from "../store/policy-file";
import { openWorkspace } from "./workspace";

export function initPolicy(world: World): { path: string } {
  const { store } = openWorkspace(world);
  const path = shownPath(store, store.policy);
  if (createPolicy(store, POLICY_TEMPLATE)) return { path };
  throw new Failure("policy_exists", `${path} already exists`, { hint: "edit it, or remove it to start afresh" });
}
