import type { World } from "../base/world";
import { openWorkspace } from "../store/workspace";
import { purgeStaleRepositories } from "../sync/private-repository";
import { historyNotice, parseRef, syncedRefs, type SyncedRef } from "../sync/refs";
import { syncInBackground } from "../sync/triggers";

/** What follows `forget` where `sync` is used: its caches go, and the user is told what only they can remove. */
export function forgetSynced(world: World): { remotes: SyncedRef[]; remarks: string[] } {
  const { store } = openWorkspace(world);
  purgeStaleRepositories(store);
  const refs = syncedRefs(store);
  const remotes = refs.filter(({ ref }) => parseRef(ref)?.kind === "handovers");
  const sync = syncInBackground({ world, store }) ? "the automatic sync" : "the next `majordomus sync`";
  const next = remotes.length > 0 ? [`${sync} tells your other machines to forget it too`] : [];
  return { remotes, remarks: [...next, ...refs.flatMap(historyNotice)] };
}
