import { Failure } from "../base/failure";
import { MINUTE } from "../base/time";
import type { World } from "../base/world";
import { valueOf } from "../git/settings";
import { keepLastSync, readAutoSync, serveRequests, setAutoSync } from "../store/auto-sync";
import type { Store } from "../store/layout";
import { openWorkspace } from "../store/workspace";
import { prepareSync } from "./access";
import type { SyncReport } from "./report";
import { approveFirst, syncOwn, type SyncOptions } from "./sync";

/** Even a remote that answers a byte at a time keeps no process for longer. */
const BACKGROUND_DEADLINE_MS = MINUTE;

/** Also syncs now, while someone is there to read what goes wrong. No report means that the remote failed. */
export async function turnAutoOn(
  world: World,
  options: SyncOptions,
): Promise<{ remote: string; url: string; report?: SyncReport }> {
  const context = prepareSync(world, options, true);
  const { store, remote, settings } = context.access;
  approveFirst(context.access, "automatic sync was not turned on");
  const isAsked = Boolean(world.env.GIT_ASKPASS ?? valueOf(settings, "core.askpass"));
  const hasTypedPassword = remote.name === remote.location && remote.urls[0] !== remote.name;
  if (/^https?:/.test(remote.location) && (isAsked || hasTypedPassword)) {
    world.warn("a background sync runs no askpass program and keeps no password; give git a credential helper");
  }
  const [earlier, auto] = [readAutoSync(store), { remote: remote.name, url: remote.location }];
  setAutoSync(store, auto);
  try {
    return { ...auto, report: await syncOwn(context, options) };
  } catch (error) {
    // Being offline passes. A remote of another project, say, does not.
    if (!(error instanceof Failure && error.code === "remote_failed")) {
      setAutoSync(store, earlier);
      throw error;
    }
    for (const line of [`the first sync failed: ${error.message}`, ...error.causes, error.hint]) world.warn(line);
    return auto;
  }
}

export function turnAutoOff(world: World): void {
  setAutoSync(openWorkspace(world).store, undefined);
}

/** The whole life of the background process. */
export function serveAutoSync(world: World): Promise<void> {
  const { store } = openWorkspace(world);
  return serveRequests(store, () => syncUnattended({ ...world, deadline: Date.now() + BACKGROUND_DEADLINE_MS }, store));
}

async function syncUnattended(world: World, store: Store): Promise<void> {
  const [auto, startedAt] = [readAutoSync(store), Date.now()];
  if (!auto) return;
  const options: SyncOptions = {
    ...{ remote: auto.remote, cwd: store.root, isBackground: true, dryRun: false, asBranch: false },
    ...{ allowSecrets: false, progress: () => undefined, confirm: () => false },
  };
  try {
    const context = prepareSync(world, options, true);
    if (context.access.remote.location === auto.url) await syncOwn(context, options);
    else throw new Error(`${auto.remote} has another URL now; approve it with \`majordomus sync --auto on\``);
  } catch (error) {
    keepLastSync(store, startedAt, world.now(), error);
  }
}
