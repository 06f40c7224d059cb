import { writeFileSync } from "node:fs";
import { dirname, parse, posix } from "node:path";
import { Failure } from "../base/failure";
import { possibleDefaultRefs } from "../git/branches";
import { filesLeftOut, readFromIndex } from "../git/checkout";
import { flagOf, settingsOf, valueOf } from "../git/settings";
import { readObjects } from "../git/trees";
import { DEFAULT_POLICY, MAX_POLICY_BYTES, type Policy } from "../policy/policy";
import {
  discard,
  linkOnce,
  listFolder,
  newDraftPath,
  readPlainFile,
  sweepDrafts,
  tooLarge,
  type FileReading,
} from "../system/files";
import { realPath, refuseLinkOut, shownPath, type Store, type Workspace } from "./workspace";
import { ensureFolder, giveToOwner } from "./write-files";

/** For a write: a bad policy is refused. */
export async function loadPolicy(store: Store): Promise<Policy> {
  const file = readPolicyFile(store);
  if (file.kind === "absent") return DEFAULT_POLICY;
  const path = shownPath(store, store.policy);
  if (file.kind === "unfetched") {
    store.warn(
      `this partial clone has not fetched ${path}, so the defaults apply and no words or code are kept; \`git sparse-checkout add .ai\` fetches it`,
    );
    return DEFAULT_POLICY;
  }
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

export function hasPolicy(store: Store): boolean {
  return readPolicyFile(store).kind !== "absent";
}

/** From the disk, or from git where a sparse checkout leaves it out. */
function readPolicyFile(store: Store): FileReading | { kind: "unfetched" } {
  const file = readPlainFile(store.policy, MAX_POLICY_BYTES, "follow");
  if (file.kind !== "absent" || !store.checkout || leftOut(store, store.policy).length === 0) return file;
  const bytes = readFromIndex(store.checkout.git, shownPath(store, store.policy));
  if (!bytes) return { kind: "unfetched" };
  return bytes.length > MAX_POLICY_BYTES ? tooLarge(MAX_POLICY_BYTES) : { kind: "read", bytes };
}

function leftOut(store: Store, path: string): string[] {
  return store.checkout ? filesLeftOut(store.checkout, shownPath(store, path)) : [];
}

/** Undefined when the project has no folder of profiles, so that any name will do. */
export function listProfiles(store: Store): string[] | undefined {
  const inGit = leftOut(store, store.profiles);
  if (inGit.length === 0 && realPath(store.profiles) === undefined) return undefined;
  const files = [
    ...listFolder(store.profiles),
    ...inGit.map((path) => posix.relative(shownPath(store, store.profiles), path)),
  ];
  return files.filter((file) => /^[^/]+\.ya?ml$/.test(file)).map((file) => parse(file).name);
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

/** What the user lets us keep, and pass on. */
export interface Keeps {
  hooks: boolean;
  prompts: boolean;
  /** What an agent said and ran. */
  replies: boolean;
  code: boolean;
  /** False when a policy or setting cannot be read, so that the worst is assumed. Nothing is erased on such a guess. */
  isCertain: boolean;
}

/** By git's settings and the policy. The default branch's opt-outs hold too, since this branch may be older than they. */
export async function readKeeps({ checkout: { git }, store }: Workspace): Promise<Keeps> {
  const settings = settingsOf(git);
  const hooks = flagOf(settings, "majordomus.hooks") !== false;
  const path = shownPath(store, store.policy);
  const committed = readObjects(
    git,
    possibleDefaultRefs(git).map((ref) => `${ref}:${path}`),
    16 * MAX_POLICY_BYTES,
  );
  const own = readPolicyFile(store);
  // Most policies opt out of nothing. UTF-16 has zero bytes between its letters.
  const mayOptOut = [...committed.values()].filter((text) => /^[^#\n]*keep|\0/im.test(text.toString()));
  let isCertain = committed.isWhole && (own.kind === "read" || own.kind === "absent");
  const policies: Policy[] = [];
  for (const bytes of own.kind === "read" ? [own.bytes, ...mayOptOut] : mayOptOut) {
    const { parsePolicy } = await import("../policy/parse");
    try {
      policies.push(parsePolicy(bytes).policy);
    } catch {
      isCertain = false;
    }
  }
  const allows = (key: "keepPrompts" | "keepLastMessage" | "keepCode"): boolean =>
    isCertain && policies.every((policy) => policy[key]);
  const replies = hooks && allows("keepLastMessage");
  // A misspelt "false" must not keep the prompts.
  const switched = valueOf(settings, "majordomus.prompts") ?? "true";
  const isSwitchedOn = /^(?:true|yes|on|1)$/i.test(switched);
  return {
    hooks,
    prompts: replies && isSwitchedOn && allows("keepPrompts"),
    replies,
    code: allows("keepCode"),
    isCertain: isCertain && (isSwitchedOn || /^(?:false|no|off|0|)$/i.test(switched)),
  };
}

/** False when there already is one. The file is meant to be committed, so it has ordinary modes. */
export function createPolicy(store: Store, text: string): boolean {
  if (leftOut(store, store.policy).length > 0) return false;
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

export function optOutsOf({ hooks, prompts, replies }: Keeps): string {
  // With hooks off only the board's page is erased: they may be off for a day.
  return hooks ? [!prompts && "prompts", !replies && "replies"].filter(Boolean).join() : "hooks";
}
