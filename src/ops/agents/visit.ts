// What every hook does around its own work.
import { asFailure } from "../../base/errors";
import type { Failure } from "../../base/failure";
import type { Host } from "../../base/hosts";
import { shorten } from "../../base/text";
import type { World } from "../../base/world";
import { readCheckout, type Checkout } from "../../git/checkout";
import { headReflogSize } from "../../git/reflog";
import { branchKey, idOfName } from "../../record/name";
import { maskLikelySecrets } from "../../secrets/likely";
import { fileNames, readCatalog, type Catalog } from "../../store/catalog";
import { catchUpVault } from "../../store/catch-up";
import { logHookRun } from "../../store/hook-runs";
import { locateStore, type Store } from "../../store/layout";
import { readSession, worktreeKey, type Moment, type Session, type SessionIdentity } from "../../store/sessions";
import { viewBranch, type BranchView } from "../branch-view";
import type { Workspace } from "../workspace";

export interface Caller {
  host: Host;
  /** Empty when the host gave none. */
  sessionId: string;
}

/** One run of a hook. */
export interface Visit {
  workspace: Workspace;
  /** Most turns need no record, so none is opened unless a hook asks. */
  view: () => BranchView;
  moment: Moment;
  identity: SessionIdentity;
  /** Undefined when no hook has seen this conversation here. */
  session: Session | undefined;
  /** Runs a step that the agent can do without. If it throws, the run is logged as failed, and goes on. */
  attempt: <T>(step: () => T) => T | undefined;
}

export interface HookName {
  host: string;
  event: string;
}

const MAX_FAILURE_BYTES = 300;

/** Never throws, and does nothing outside a worktree. `fault` is what has gone wrong with this run already. */
export async function visit<T>(
  world: World,
  { event, fault, ...caller }: Caller & { event: string; fault: Failure | undefined },
  work: (visit: Visit) => T | Promise<T>,
): Promise<T | undefined> {
  const checkout = findCheckout(world);
  if (!checkout) return undefined;
  const failures = fault ? [fault] : [];
  const attempt = <Result>(step: () => Result): Result | undefined => {
    try {
      return step();
    } catch (error) {
      failures.push(asFailure(error));
      return undefined;
    }
  };
  let store: Store | undefined;
  try {
    store = locateStore(checkout.root, checkout.commonDir, world.warn);
    const workspace = { world, checkout, store };
    const catalog = readCatalog(store);
    attempt(() => catchUpVault(catalog));
    let viewed: BranchView | undefined;
    const view = (): BranchView => (viewed ??= viewBranch(workspace, undefined, catalog));
    const identity = { host: caller.host, id: caller.sessionId, worktree: worktreeKey(checkout) };
    const record = newestByName(catalog, checkout.branch);
    const moment = { at: world.now(), clock: Date.now(), record, head_log: headReflogSize(checkout) };
    return await work({ workspace, view, moment, identity, session: readSession(store, identity), attempt });
  } catch (error) {
    failures.unshift(asFailure(error));
    return undefined;
  } finally {
    log(world, checkout, { host: caller.host, event }, failures[0], store);
  }
}

/** For a hook that could not even begin. Never throws. */
export function logFailedHook(world: World, name: HookName, failure: Failure): void {
  const checkout = findCheckout(world);
  if (checkout) log(world, checkout, name, failure);
}

function newestByName({ folders }: Catalog, branch: string): string | null {
  const couldBeOfBranch = (name: string): boolean => name.includes(`--${branchKey(branch)}--`);
  for (const name of fileNames({ folders: folders.filter(({ origin }) => origin !== "teammate") }).toReversed()) {
    if (couldBeOfBranch(name)) return idOfName(name);
  }
  return null;
}

function findCheckout({ cwd, env }: World): Checkout | undefined {
  try {
    return readCheckout(cwd, env);
  } catch {
    // Without git's word for where the repository is, there is no place to log even that.
    return undefined;
  }
}

function log(world: World, { commonDir }: Checkout, name: HookName, failed: Failure | undefined, store?: Store): void {
  const at = world.now();
  const failure = failed && {
    at,
    message: shorten(maskLikelySecrets(failed.message), MAX_FAILURE_BYTES),
    hint: failed.hint,
    is_told: false,
    is_latest: true,
  };
  try {
    // What failed may be the worktree's own store. One that is rooted in the git directory has the same vault.
    logHookRun(store ?? locateStore(commonDir, commonDir, world.warn), { ...name, at, failure });
  } catch {
    // The git directory cannot be written, and the host must hear nothing.
  }
}
