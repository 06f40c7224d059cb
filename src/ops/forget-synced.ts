import { shellQuote } from "../base/text";
import type { World } from "../base/world";
import { openWorkspace } from "../store/workspace";
import { purgeStaleRepositories } from "../sync/private-repository";
import { historyNotice, parseRef, purgeCommand, syncedRefs, type SyncedRef } from "../sync/refs";
import { readAutoSync, syncInBackground } from "../sync/triggers";

/** What follows `forget` where `sync` is used: its caches go, and the user is told what only they can remove. */
export function forgetSynced(world: World): { remotes: SyncedRef[]; remarks: string[] } {
  const { store } = openWorkspace(world);
  purgeStaleRepositories(store);
  const refs = syncedRefs(store);
  const remotes = refs.filter(({ ref }) => parseRef(ref)?.kind === "handovers");
  const auto = syncInBackground({ world, store }) ? readAutoSync(store) : undefined;
  const next = remotes.map(({ remote, url }) => {
    const sync = url === auto?.url ? "the automatic sync" : `\`majordomus sync ${shellQuote(remote)}\``;
    return `${sync} takes it off ${remote}, and tells your other machines to forget it too`;
  });
  // A background sync would meet a protected branch unseen.
  const branches = refs.filter(({ ref }) => parseRef(ref)?.isBranch);
  const ifProtected = branches.map((place) => `if ${place.ref} is protected there: ${purgeCommand(place)}`);
  return { remotes, remarks: [...new Set([...next, ...refs.flatMap(historyNotice), ...ifProtected])] };
}
