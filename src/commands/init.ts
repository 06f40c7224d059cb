import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Failure } from "../base/failure";
import { POLICY_PATH, POLICY_TEMPLATE } from "../policy/policy";
import { hasPolicy } from "../store/policy-file";
import { openWorkspace, refuseLinkOut } from "../store/workspace";
import { ensureFolder, giveToOwner } from "../store/write-files";
import { createAtomically, sweepDrafts } from "../system/files";
import type { Invocation, Outcome } from "./command";

export function run({ world }: Invocation): Outcome {
  const { store } = openWorkspace(world);
  const folder = dirname(store.policy);
  const fill = (descriptor: number): void => {
    writeFileSync(descriptor, POLICY_TEMPLATE);
    giveToOwner(store, descriptor);
  };
  if (!hasPolicy(store)) {
    refuseLinkOut(store, folder, store.root);
    ensureFolder(store, folder);
    sweepDrafts(folder);
    // The file is meant to be committed, so it has an ordinary mode.
    if (createAtomically(store.policy, { mode: 0o666, fill, flush: false }))
      return { json: { path: POLICY_PATH }, text: `${POLICY_PATH}\n`, isCommitted: true };
  }
  throw new Failure("policy_exists", `${POLICY_PATH} already exists`, {
    hint: "edit it, or remove it to start afresh",
  });
}
