import type { Failure } from "../../base/failure";
import { shorten } from "../../base/text";
import type { World } from "../../base/world";
import { findPlace } from "../../git/worktrees";
import { maskLikelySecrets } from "../../secrets/likely";
import { logHookRun } from "../../store/hook-runs";
import { locateStore } from "../../store/layout";

const MAX_FAILURE_BYTES = 300;

/** Leaves word for `doctor`, and of a failure for the next briefing. Never throws, and does nothing outside a repository. */
export function logRun(
  { world, host, verb }: { world: World; host: string; verb: string },
  failed: Failure | undefined,
  place = findPlace(world.cwd),
): void {
  if (!place) return;
  const at = world.now();
  const message = shorten(maskLikelySecrets(failed?.message ?? ""), MAX_FAILURE_BYTES);
  const failure = failed && { at, message, hint: failed.hint, is_told: false, is_latest: true };
  try {
    // What failed may be the worktree's own store. One that is rooted in the git directory has the same vault.
    const store = locateStore(place.commonDir, place.commonDir, world.warn);
    logHookRun(store, { host, event: verb, at, failure });
  } catch {
    // The git directory cannot be written, and the host must hear nothing.
  }
}
