// Takes a snapshot on either side of a turn, and works out what the turn changed.
import { join } from "node:path";
import type { TurnEnding } from "../base/conversation";
import { errorMessage, Failure } from "../base/failure";
import { DAY } from "../base/time";
import { UNHASHED } from "../base/tree-state";
import { capture, changesOfTurn, type Capture } from "../code/capture";
import { mayHide, readSnapshot } from "../code/snapshot";
import { headEvents, headLogSize, isUpstreamGone } from "../git/branches";
import { worktreeKey, worktreeMadeAt, type Worktree } from "../git/worktrees";
import { maskedWithin } from "../secrets/likely";
import { hasHookRun } from "../store/hook-runs";
import {
  appendToJournal,
  appendWords,
  nextOrder,
  readSweep,
  type Entry,
  type Journal,
  type Position,
} from "../store/journal";
import { keepsOf, optOutsOf } from "../store/policy-file";
import type { Workspace } from "../store/workspace";
import { modifiedAt } from "../system/files";
import { startOfBranch } from "./branches";
import { isRunning, SILENCE, type Turn } from "./thread";
import { endInTranscript, lastEvent, positionOf, turnsOf } from "./turns";

export interface TakenSnapshot {
  order: number;
  now: Capture;
  position: Position;
}

/** Takes a snapshot, and keeps it if it can: the note or the turn matters more, and a sandbox may guard the vault. */
export function takeSnapshot(workspace: Workspace): TakenSnapshot {
  const { world, checkout, store } = workspace;
  const keepsCode = keepsOf(workspace).code;
  const order = nextOrder(store, world.now());
  const position = {
    ...positionIn(checkout, checkout.branch),
    branchStart: startOfBranch(checkout),
    reflogSize: headLogSize(checkout),
  };
  try {
    return { order, position, now: capture(workspace, { order, keepsCode }) };
  } catch (error) {
    if (error instanceof Failure && error.code === "git_timeout") throw error;
    world.warn(`could not take a snapshot of the uncommitted files: ${errorMessage(error)}`);
    return { order, position, now: capture(workspace) };
  }
}

export function positionIn(worktree: Worktree, branch: string): Position {
  return { worktree: worktreeKey(worktree), root: worktree.root, branch };
}

/** The entry that ends a turn, or says how it stood. `others` are the journals that were written to since it began. */
export function endOfTurn(
  workspace: Workspace,
  turn: Turn,
  taken: TakenSnapshot,
  others: readonly Journal[],
  end: { kind: "stop" | "seen"; ending: TurnEnding | undefined; clock?: number },
): Entry {
  const { checkout, store } = workspace;
  const host = turn.journal.conversation?.host;
  const beside = turnsBeside(turn, others, workspace.world.now());
  const namedByOthers = new Set(beside.flatMap(({ named }) => [...named]));
  const isOwn = (path: string): boolean => {
    if (turn.named.has(path)) return true;
    // Git cannot tell who edited a file. With two agents at work, each has what its own tool calls named.
    if (beside.length > 0 && (turn.named.size > 0 || namedByOthers.has(path))) return false;
    // The user may have gone on editing after an end that no hook saw.
    return end.clock === undefined || (modifiedAt(join(checkout.root, path)) ?? 0) <= end.clock;
  };
  const files = [...changesSince(workspace, turn, taken)].filter(([path]) => isOwn(path));
  return {
    kind: end.kind,
    turn: turn.id,
    order: taken.order,
    position: taken.position,
    snapshot: taken.now.id,
    ending: end.ending,
    files,
    needsTool: (host && !turn.hasRunTool && files.length > 0 && hasHookRun(store, host, "tool")) || undefined,
    isUpstreamGone: (files.length > 0 && isUpstreamGone(checkout)) || undefined,
  };
}

function changesSince(
  { checkout, store }: Workspace,
  turn: Turn,
  { now, position }: TakenSnapshot,
): Map<string, string> {
  const { journal, prompt, named } = turn;
  const isSameWorktree = prompt.position.worktree === position.worktree;
  let before = isSameWorktree ? readSnapshot(store, prompt.snapshot) : undefined;
  // In a worktree that the turn made, every change is the turn's.
  const began = prompt.hash === undefined ? (journal.events[0] ?? prompt) : prompt;
  if (!before && (worktreeMadeAt(checkout) ?? 0) > began.clock)
    before = { head: headEvents(checkout)[0]?.commit ?? checkout.head, files: [] };
  const reflogSize = isSameWorktree ? (prompt.position.reflogSize ?? 0) : 0;
  const changes = before ? changesOfTurn(checkout, before, reflogSize, now.snapshot) : new Map<string, string>();
  // Where no snapshot has a file, the tool call that named it is believed.
  for (const path of named) {
    const isUnlisted = mayHide(now.snapshot, path);
    if (!changes.has(path) && (!before || isUnlisted))
      changes.set(path, now.versions.get(path) ?? (isUnlisted ? UNHASHED : ""));
  }
  return changes;
}

/** The turns of other conversations that ran in the same worktree at the same time. */
function turnsBeside(turn: Turn, others: readonly Journal[], now: number): Turn[] {
  const joinedAt = lastEvent(turn.journal, "joined")?.clock ?? 0;
  // A turn that has been silent since this chat's `continue` was cut off, and is not running.
  const mayRun = (other: Turn): boolean =>
    isRunning(other, now) && other.heardAt > joinedAt && other.heardAt > turn.heardAt - SILENCE;
  return others
    .filter(({ name }) => name !== turn.journal.name)
    .flatMap(turnsOf)
    .filter((other) => positionOf(other).worktree === turn.prompt.position.worktree)
    .filter((other) => other.heardAt > turn.prompt.clock || mayRun(other));
}

/** Gives each unended turn of this worktree its second snapshot: in memory, even if the vault cannot be written. */
export function snapshotUnendedTurns(
  workspace: Workspace,
  taken: TakenSnapshot,
  journals: readonly Journal[],
  except?: Journal,
): void {
  const { world, store } = workspace;
  for (const { journal, turn, tail } of unendedTurns(workspace, journals, except)) {
    const end = {
      kind: "seen",
      ending: turn.ending ?? tail?.ending,
      clock: tail?.clock ?? turn.heardAt + SILENCE,
    } as const;
    // A second `seen`, for the ending alone, must not give the turn what others have changed since the first.
    const entry =
      turn.isUnseen || !turn.end
        ? endOfTurn(workspace, turn, taken, journals, end)
        : { ...turn.end, ending: end.ending };
    try {
      appendToJournal(store, journal, world.now(), [entry]);
      // The last message of a turn that was broken off may be that of the turn before.
      if (tail?.ending === "done" && tail.message && keepsOf(workspace).replies)
        appendWords(store, journal, { turn: turn.id, reply: maskedWithin(tail.message) });
    } catch {
      // The next hook looks again.
    }
  }
}

export function unendedTurns(
  { checkout }: Workspace,
  journals: readonly Journal[],
  except?: Journal,
): { journal: Journal; turn: Turn; tail: ReturnType<typeof endInTranscript> }[] {
  return journals.flatMap((journal) => {
    // Nearly every journal ends with its last turn's stop, and there may be hundreds.
    const last = journal.events.at(-1);
    const hasEnded = last?.kind === "stop" && last.ending && last.turn === lastEvent(journal, "prompt")?.id;
    const turn = hasEnded || journal.name === except?.name ? undefined : turnsOf(journal).at(-1);
    if (!turn || positionOf(turn).worktree !== worktreeKey(checkout)) return [];
    const tail = endInTranscript(turn);
    return turn.isUnseen || tail ? { journal, turn, tail } : [];
  });
}

/** Nothing runs on a timer, so hooks, notes, `start`, `continue` and `sync` erase what has expired. */
export async function sweepIfDue(workspace: Workspace): Promise<void> {
  // Reading the opt-outs is slow. If this command has not, the next hook notices a new one.
  const { keeps } = workspace.store.read;
  const { at = 0, due = 0, optOuts } = readSweep(workspace.store);
  const now = workspace.world.now();
  const isNewOptOut = keeps?.isCertain === true && optOutsOf(keeps) !== optOuts;
  if (now < due && now >= at - DAY && !isNewOptOut) return;
  try {
    await (await import("./expire")).sweep(workspace);
  } catch (error) {
    workspace.world.warn(`could not erase what has expired (${errorMessage(error)}); the next write tries again`);
  }
}
