import { dirname } from "node:path";
import { writeFileSync } from "node:fs";
import { Failure } from "../base/failure";
import { DEFAULT_POLICY, MAX_POLICY_BYTES, type Policy } from "../policy/policy";
import { refuseLinkOut, shownPath, type Store } from "./layout";
import { readPlainFile } from "../system/read-files";
import { discard, ensureFolder, giveToOwner, linkOnce, newDraftPath, sweepDrafts } from "./write-files";

/** For a write: a bad policy is refused. */
export async function loadPolicy(store: Store): Promise<Policy> {
  const file = readPlainFile(store.policy, MAX_POLICY_BYTES, "follow");
  if (file.kind === "absent") return DEFAULT_POLICY;
  const path = shownPath(store, store.policy);
  if (file.kind === "unreadable") {
    throw new Failure("bad_policy", `${path}: ${file.why}`, {
      hint: "mend the file, or remove it to use the defaults",
    });
  }
  const { parsePolicy } = await import("../policy/parse");
  try {
    const { policy, warnings } = parsePolicy(file.bytes);
    for (const warning of warnings) store.warn(`${path}: ${warning}`);
    return policy;
  } catch (error) {
    throw error instanceof Failure ? new Failure(error.code, `${path}: ${error.message}`, error) : error;
  }
}

/** For a read: a bad policy is a warning. */
export async function loadPolicyOrDefaults(store: Store): Promise<Policy> {
  try {
    return await loadPolicy(store);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    store.warn(`${error.message}; using the default policy`);
    return DEFAULT_POLICY;
  }
}

/** False when there already is one. The file is meant to be committed, so it has ordinary modes. */
export function createPolicy(store: Store, text: string): boolean {
  const folder = dirname(store.policy);
  refuseLinkOut(store, folder, store.root);
  ensureFolder(store, folder);
  sweepDrafts(folder);
  const draft = newDraftPath(folder);
  try {
    writeFileSync(draft, text, { flag: "wx" });
    giveToOwner(store, draft);
    return linkOnce(draft, store.policy);
  } finally {
    discard(draft);
  }
}
