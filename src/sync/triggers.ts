// Where the rest of the program meets `sync --auto`. The sync itself is another process, so nothing here loads it.
import { join } from "node:path";
import { errorMessage } from "../base/errors";
import { DAY, describeAge, sleepSync } from "../base/time";
import type { World } from "../base/world";
import { keepLastSync, readAutoSync, readLastSync, requestSync } from "../store/auto-sync";
import type { Store } from "../store/layout";
import { modifiedAt } from "../system/files";
import { startProgram } from "../system/programs";

interface Place {
  world: World;
  store: Store;
}

/** Leaves room under the promised 2 s for one more look. */
const MAX_WAIT_MS = 1900;
const POLL_MS = 20;

/** Does not wait, and never fails: the record is stored by now. Returns whether a sync is on its way. */
export function syncInBackground({ world, store }: Place): boolean {
  if (!readAutoSync(store)) return false;
  try {
    if (requestSync(store)) return true;
    const options = { env: world.env, cwd: store.commonDir, detached: true, stdio: "ignore" } as const;
    const child = startProgram(process.execPath, [join(__dirname, "background-sync.js"), store.root], options);
    child.on("error", () => undefined).unref();
    return true;
  } catch (error) {
    world.warn(`the automatic sync did not start (${errorMessage(error)}); run \`majordomus sync\``);
    return false;
  }
}

/** For the end of a turn: an agent's sandbox may have kept the sync after its note from the network. */
export function syncIfBehind(place: Place): void {
  const { store } = place;
  if (!readAutoSync(store)) return;
  const last = readLastSync(store);
  const writtenAt = modifiedAt(store.ledger) ?? 0;
  if (!last || last.failure !== undefined || writtenAt > last.startedAt) syncInBackground(place);
}

/** A sync that takes longer goes on, so that the next briefing has what it brings. */
export function receiveAtStart(place: Place): void {
  const { world, store } = place;
  const askedAt = Date.now();
  if (!syncInBackground(place)) return;
  while ((readLastSync(store)?.startedAt ?? 0) < askedAt) {
    if (Date.now() - askedAt > MAX_WAIT_MS) {
      keepLastSync(store, 0, world.now(), "no answer within 2 s");
      return;
    }
    sleepSync(POLL_MS);
  }
}

/** The briefing's line when the last sync failed or is old. */
export function syncNotice({ world, store }: Place): string | undefined {
  const auto = readAutoSync(store);
  const last = auto && readLastSync(store);
  if (!last || (last.failure === undefined && world.now() - last.endedAt < DAY)) return undefined;
  const age = describeAge(last.endedAt, world.now());
  const outcome = last.failure === undefined ? `was ${age}` : `failed ${age} (${last.failure})`;
  const advice = "a newer note may be missing: run `majordomus sync`, then `majordomus briefing`";
  return `the last sync with ${auto.remote} ${outcome}, so ${advice}`;
}
