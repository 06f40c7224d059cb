// Looks at the worktree on either side of a turn, and works out what the turn changed.
import { join } from "node:path";
import type { TurnEnding } from "../base/conversation";
import { errorMessage, Failure } from "../base/failure";
import { bothEnds, withErrors } from "../base/text";
import { DAY } from "../base/time";
import { UNHASHED } from "../base/tree-state";
import { capture, changesOfTurn, type Capture } from "../code/capture";
import { readSnapshot } from "../code/snapshot";
import { headEvents, headLogSize, isUpstreamGone } from "../git/branches";
import { worktreeKey, worktreeMadeAt, type Worktree } from "../git/worktrees";
import { maskLikelySecrets } from "../secrets/likely";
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
import { lastEvent, positionOf, turnsOf, unseenEnd } from "./turns";

export interface Look {
  order: number;
  now: Capture;
  position: Position;
}

/** Of a prompt and of a reply, from both ends. */
const MAX_KEPT_BYTES = 16_000;
/** Masking sees this much of a longer text, which is far more than is ever kept or printed of either end. */
const MAX_MASKED_BYTES = 256 * 1024;

/** Takes a snapshot, and keeps it if it can: the note or the turn matters more, and a sandbox may guard the vault. */
export function lookAtWorktree(workspace: Workspace): Look {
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

/** Masked before it is cut: half of a token would not be recognised. */
export function maskedWithin(text: string, bytes: number = MAX_KEPT_BYTES): string {
  return bothEnds(maskLikelySecrets(bothEnds(text.trim(), MAX_MASKED_BYTES)), bytes);
}

/** A failed command's output, masked: both of its ends, and the lines between them that report an error. */
export function maskedOutput(output: string, bytes = Infinity): string {
  return withErrors(maskedWithin(output, Infinity), Math.min(bytes, MAX_KEPT_BYTES));
}

/** The entry that ends a turn, or says how it stood. `others` are the journals that were written to since it began. */
export function endOfTurn(
  workspace: Workspace,
  turn: Turn,
  look: Look,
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
  const files = [...changesSince(workspace, turn, look)].filter(([path]) => isOwn(path));
  return {
    kind: end.kind,
    turn: turn.id,
    order: look.order,
    position: look.position,
    snapshot: look.now.id,
    ending: end.ending,
    files,
    needsTool: (host && !turn.hasRunTool && files.length > 0 && hasHookRun(store, host, "tool")) || undefined,
    isUpstreamGone: (files.length > 0 && isUpstreamGone(checkout)) || undefined,
  };
}

function changesSince({ checkout, store }: Workspace, turn: Turn, { now, position }: Look): Map<string, string> {
  const { journal, prompt, named } = turn;
  const isSameWorktree = prompt.position.worktree === position.worktree;
  let before = isSameWorktree ? readSnapshot(store, prompt.snapshot) : undefined;
  // A worktree that was made in this turn is all its own.
  const began = prompt.hash === undefined ? (journal.events[0] ?? prompt) : prompt;
  if (!before && (worktreeMadeAt(checkout) ?? 0) > began.clock)
    before = { head: headEvents(checkout)[0]?.commit ?? checkout.head, files: [] };
  const reflogSize = isSameWorktree ? (prompt.position.reflogSize ?? 0) : 0;
  const changes = before ? changesOfTurn(checkout, before, reflogSize, now.snapshot) : new Map<string, string>();
  // Where the snapshots cannot tell, its own word has to do.
  for (const path of named) {
    const isUnlisted = now.snapshot.unlisted?.under.some((start) => path.startsWith(start));
    if (!changes.has(path) && (!before || isUnlisted))
      changes.set(path, now.versions.get(path) ?? (isUnlisted ? UNHASHED : ""));
  }
  return changes;
}

/** The turns of other conversations that ran in the same worktree at the same time. */
function turnsBeside(turn: Turn, others: readonly Journal[], now: number): Turn[] {
  const joinedAt = lastEvent(turn.journal, "joined")?.clock ?? 0;
  // One that has been silent since this conversation took up some work was cut off, not running.
  const mayRun = (other: Turn): boolean =>
    isRunning(other, now) && other.heardAt > joinedAt && other.heardAt > turn.heardAt - SILENCE;
  return others
    .filter(({ name }) => name !== turn.journal.name)
    .flatMap(turnsOf)
    .filter((other) => positionOf(other).worktree === turn.prompt.position.worktree)
    .filter((other) => other.heardAt > turn.prompt.clock || mayRun(other));
}

/**
 * Gives each of these journals' last turn that has no end, and stood in this worktree, its second snapshot. The journals
 * have that from now on, also where the vault cannot be written.
 */
export function seeUnendedTurns(
  workspace: Workspace,
  look: Look,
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
    // A second look, for the ending alone, must not credit it with what others have changed since the first.
    const entry =
      turn.isUnseen || !turn.end
        ? endOfTurn(workspace, turn, look, journals, end)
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
): { journal: Journal; turn: Turn; tail: ReturnType<typeof unseenEnd> }[] {
  return journals.flatMap((journal) => {
    // Nearly every journal ends with its last turn's stop, and there may be hundreds.
    const last = journal.events.at(-1);
    const hasEnded = last?.kind === "stop" && last.ending && last.turn === lastEvent(journal, "prompt")?.id;
    const turn = hasEnded || journal.name === except?.name ? undefined : turnsOf(journal).at(-1);
    if (!turn || positionOf(turn).worktree !== worktreeKey(checkout)) return [];
    const tail = unseenEnd(turn);
    return turn.isUnseen || tail ? { journal, turn, tail } : [];
  });
}

/** Every write calls this. Nothing runs on a timer, so it is a write that erases what has expired. */
export async function sweepIfDue(workspace: Workspace): Promise<void> {
  // A command that had no need of the opt-outs leaves a new one to the next hook.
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
