// Looking at the code, and what a conversation has changed since it was last looked at.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { namedSinceLook, type Activity, type Look } from "../../activity/fold";
import type { Moment, Turn } from "../../activity/journal";
import { cleanTreeState, DELETED, UNHASHED, type CodeState } from "../../base/tree-state";
import { changesBetween } from "../../drift/turn-changes";
import type { Checkout } from "../../git/checkout";
import { headEvents, headLogSize } from "../../git/reflog";
import { readDirtyFiles } from "../../git/status";
import { readTreeState } from "../../git/tree-state";
import { worktreeMadeAt } from "../../git/worktrees";
import type { TranscriptTail } from "../../hosts/event";
import type { HookAdapter } from "../../hosts/hook-adapter";
import { modifiedAt } from "../../system/files";

export function readCode(checkout: Checkout): CodeState {
  return { branch: checkout.branch, tree: readTreeState(checkout), reflogSize: headLogSize(checkout) };
}

/**
 * For a conversation whose first hook here came in the middle of a turn: the code as it found it. A worktree that was
 * made in that turn is all its own. Any other may hold anyone's changes, so only the files that it names count.
 */
export function arrivalOf(
  checkout: Checkout,
  own: Activity,
  all: readonly Activity[],
): (Look & { isNew: boolean }) | undefined {
  const madeAt = worktreeMadeAt(checkout) ?? 0;
  const home = all.find(
    ({ key, atWork, looks }) => key === own.key && atWork !== "no" && (looks.at(-1)?.clock ?? Infinity) < madeAt,
  );
  const { at, clock } = home?.looks.at(-1) ?? own.began;
  if (!home && own.tools.length === 0) return undefined;
  const events = home ? headEvents(checkout) : [];
  const head = (events.findLast(({ kind }) => kind === "switched") ?? events[0])?.commit ?? checkout.head;
  return { at, clock, branch: checkout.branch, tree: cleanTreeState(head), isNew: home !== undefined };
}

interface TurnBounds {
  /** The host says that the turn ends at `to`, or is still in it. */
  endsTurn?: boolean;
  /** By the machine's clock, when the turn is known to have ended with no hook here. */
  endedAt?: number;
}

/** What it changed between the two looks; undefined for nothing. */
export function turnUntil(
  checkout: Checkout,
  activity: Activity,
  from: Look & { isNew?: boolean },
  to: Look,
  { endsTurn = false, endedAt }: TurnBounds,
): Turn | undefined {
  const named = namedSinceLook(activity);
  // A stop with no turn before it ends one that another tool's stop hook asked for.
  const isAtWork = from.isNew ?? (activity.atWork !== "no" || endsTurn);
  if (!isAtWork && named.size === 0) return undefined;
  const isLater = (path: string): boolean =>
    endedAt !== undefined && (modifiedAt(join(checkout.root, path)) ?? 0) > endedAt;
  const changes = changesBetween(checkout, from, to).filter(
    ({ path }) => named.has(path) || (isAtWork && !isLater(path)),
  );

  // A tree lists only so many files, and hashes no large one.
  const unseen = [...named].filter((path) => to.tree.changed_files_total && !to.tree.changed_files.includes(path));
  const dirty = unseen.length > 0 ? readDirtyFiles(checkout.git, "--no-renames") : undefined;
  for (const path of unseen) {
    if (dirty?.has(path))
      changes.push({ branch: to.branch, path, then: dirty.get(path)?.committed ?? DELETED, now: UNHASHED });
  }
  const isBounded = (from.isNew ?? activity.atWork === "yes") && (endsTurn || endedAt !== undefined);
  const moment = ({ at, clock }: Moment): Moment => ({ at, clock });
  return changes.length > 0
    ? { ...moment(to), since: moment(from), changes, isLoose: !isBounded || undefined }
    : undefined;
}

/** Some hosts run no hook when they meet a usage limit, and say so only in the transcript. */
export function unseenEnd(
  { settings, atWork }: Activity,
  adapter: HookAdapter,
): (TranscriptTail & { clock: number }) | undefined {
  const path = atWork === "yes" ? settings?.transcript : undefined;
  const tail = path === undefined ? undefined : adapter.readTranscriptTail?.(path);
  return path !== undefined && tail?.ending && tail.ending !== "done"
    ? { ...tail, clock: lstatSync(path).mtimeMs }
    : undefined;
}
