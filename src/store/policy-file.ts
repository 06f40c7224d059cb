import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { errorMessage, orElse } from "../base/failure";
import { possibleDefaultRefs, stampOfRefs } from "../git/branches";
import { filesLeftOut, type Checkout } from "../git/checkout";
import { flagOf, settingsOf, valueOf } from "../git/settings";
import { readObjects } from "../git/trees";
import {
  badPolicy,
  DEFAULT_POLICY,
  MAX_POLICY_BYTES,
  POLICY_PATH,
  PROFILES_PATH,
  type Keeps,
  type Policy,
} from "../policy/policy";
import { listFolder, readPlainFile, readText, type FileReading } from "../system/files";
import { indexFolder, jotDown } from "./vault";
import type { Store, Workspace } from "./workspace";

/** For a write: a bad policy is refused. */
export function loadPolicy(store: Store): Policy {
  const file = readPolicyFile(store);
  if (file.kind === "unreadable") throw badPolicy(file.why);
  if (file.kind === "unfetched") {
    store.warn(
      `this partial clone has not fetched ${POLICY_PATH}, so the defaults apply and no words or code are kept; \`git sparse-checkout add .ai\` fetches it`,
    );
  }
  if (file.kind !== "read") return DEFAULT_POLICY;
  const { policy, warnings } = parse(file.bytes);
  for (const warning of warnings) store.warn(`${POLICY_PATH}: ${warning}`);
  return (store.read.policy = policy);
}

/** For a read: a bad policy is a warning. */
export function policyOf({ store }: Pick<Workspace, "store">): Policy {
  try {
    return (store.read.policy ??= loadPolicy(store));
  } catch (error) {
    store.warn(`${errorMessage(error)}; using the default policy`);
    return (store.read.policy = DEFAULT_POLICY);
  }
}

function parse(bytes: Buffer): { policy: Policy; warnings: string[] } {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- most repositories have no policy, and need no YAML
  return (require("../policy/parse") as typeof import("../policy/parse")).parsePolicy(bytes);
}

export function hasPolicy(store: Store): boolean {
  return readPolicyFile(store).kind !== "absent";
}

/** From the disk, or from git where a sparse checkout leaves it out. */
function readPolicyFile({ policy, checkout }: Store): FileReading | { kind: "unfetched" } {
  const file = readPlainFile(policy, MAX_POLICY_BYTES, "follow");
  if (file.kind !== "absent" || !checkout || filesLeftOut(checkout, POLICY_PATH).length === 0) return file;
  const bytes = readObjects(checkout.git, [`:${POLICY_PATH}`]).get(`:${POLICY_PATH}`);
  return bytes ? { kind: "read", bytes } : { kind: "unfetched" };
}

/** Undefined when the project has no folder of profiles, so that any name will do. */
export function listProfiles({ store, checkout }: Workspace): string[] | undefined {
  const inGit = filesLeftOut(checkout, PROFILES_PATH).map((path) => posix.relative(PROFILES_PATH, path));
  const folder = join(store.root, PROFILES_PATH);
  if (inGit.length === 0 && !existsSync(folder)) return undefined;
  return [...listFolder(folder), ...inGit].flatMap((file) => /^([^/]+)\.ya?ml$/.exec(file)?.[1] ?? []);
}

/** By git's settings and the policy. The default branch's opt-outs hold too, since this branch may be older than they. */
export function keepsOf({ checkout, store }: Workspace): Keeps {
  if (store.read.keeps) return store.read.keeps;
  const settings = settingsOf(checkout.git);
  const hooks = flagOf(settings, "majordomus.hooks") !== false;
  const committed = committedOptOuts(checkout, store);
  const own = readPolicyFile(store);
  const texts = [...(own.kind === "read" ? [own.bytes] : []), ...(committed ?? [])];
  const policies = texts.map((bytes) => orElse(undefined, () => parse(bytes).policy));
  const isCertain =
    committed !== undefined && (own.kind === "read" || own.kind === "absent") && policies.every(Boolean);
  const allows = (key: keyof Policy): boolean => isCertain && policies.every((policy) => policy?.[key]);
  const replies = hooks && allows("keepLastMessage");
  // A misspelt "false" must not keep the prompts.
  const switched = valueOf(settings, "majordomus.prompts") ?? "true";
  const isSwitchedOn = /^(?:true|yes|on|1)$/i.test(switched);
  return (store.read.keeps = {
    hooks,
    prompts: replies && isSwitchedOn && allows("keepPrompts"),
    replies,
    code: allows("keepCode"),
    isCertain: isCertain && (isSwitchedOn || /^(?:false|no|off|0|)$/i.test(switched)),
  });
}

/** The default branch's policies that may opt out of something. Undefined when git cannot read them. */
function committedOptOuts(checkout: Checkout, store: Store): Buffer[] | undefined {
  const refs = possibleDefaultRefs(checkout.git);
  // Most repositories opt out of nothing. Remembering that until a ref moves spares each hook a git call.
  const stamp = orElse(undefined, () => stampOfRefs(checkout, refs));
  const memo = join(indexFolder(store), "no-opt-outs");
  if (stamp === readText(memo)) return [];
  const paths = refs.map((ref) => `${ref}:${POLICY_PATH}`);
  const policies = readObjects(checkout.git, paths, 16 * MAX_POLICY_BYTES);
  if (!policies.isWhole) return undefined;
  // UTF-16 has zero bytes between its letters.
  const found = [...policies.values()].filter((text) => /^[^#\n]*keep|\0/im.test(text.toString()));
  if (stamp && found.length === 0 && existsSync(store.vault)) jotDown(store, memo, stamp);
  return found;
}

export function optOutsOf({ hooks, prompts, replies }: Keeps): string {
  // With hooks off only the board's page is erased: they may be off for a day.
  return hooks ? [!prompts && "prompts", !replies && "replies"].filter(Boolean).join() : "hooks";
}
