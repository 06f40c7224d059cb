import type { Happening } from "../../activity/journal";
import { readDirtyFiles } from "../../git/status";
import { keyPrefix, readActivities } from "../../store/journals";
import { takeSnapshot } from "../take-snapshot";
import { arrivalOf, readCode, turnUntil, unseenEnd } from "../unrecorded/look";
import type { HookRun } from "./run";

/** The events for a look at the code now. A turn that changed files leaves a snapshot. */
export function lookAtCode(
  { workspace, policy, adapter, before, moment, attempt }: HookRun,
  endsTurn: boolean,
): Happening[] {
  const { checkout, store } = workspace;
  const code = readCode(checkout);
  const last = before.looks.at(-1);
  const from =
    last ?? arrivalOf(checkout, before, readActivities(store, { prefix: keyPrefix(before.journal), known: before }));
  const bounds = { endsTurn, endedAt: endsTurn ? undefined : unseenEnd(before, adapter)?.clock };
  const turn = from && attempt(() => turnUntil(checkout, before, from, { ...code, ...moment }, bounds));
  const isSame = JSON.stringify(last?.tree) === JSON.stringify(code.tree);
  const look: Happening = { kind: "code", ...code, tree: isSame ? undefined : code.tree };
  if (!turn) return [look];
  takeSnapshot(workspace, policy, readDirtyFiles(checkout.git, "--no-renames"), { conversation: before.journal });
  return [{ kind: "turn", ...turn }, look];
}
