// The public library. Whatever is exported here must keep working in every later release.
import * as briefing from "./commands/briefing";
import * as continuing from "./commands/continue";
import * as done from "./commands/done";
import * as list from "./commands/list";
import * as log from "./commands/log";
import * as resolution from "./commands/resolve";
import * as start from "./commands/start";
import * as write from "./commands/handover";
import { resolve } from "node:path";
import { asFailure } from "./base/failure";
import type * as results from "./base/results";
import { createWorld, type World } from "./base/world";

export { Failure } from "./base/failure";
export type {
  Briefing,
  Continuation,
  Drift,
  FinishedWork,
  HandoverList,
  Log,
  LoggedNote,
  LoggedTurn,
  RecordHeader,
  Resolution,
  StartedTask,
  WrittenHandover,
} from "./base/results";

export interface Options {
  /** A folder in the worktree; the current one by default. */
  repo?: string;
  /** Takes each warning. The library itself prints nothing. */
  onWarning?: (message: string) => void;
}

/** Checks a note and stores it, as `majordomus handover` does. */
export function writeHandover(
  options: Options & { note: string | Uint8Array; close?: boolean; noTask?: boolean; thread?: string; new?: boolean },
): Promise<results.WrittenHandover> {
  const { note, close, noTask, thread, new: newThread } = options;
  return inWorld(options, (world) => write.writeHandover(world, { note, close, noTask, thread, newThread }));
}

/** The right note for the branch, and what has changed since, as `majordomus handover --resolve` gives. */
export function resolveHandover(
  options: Options & { task?: string; newest?: boolean; branch?: string; thread?: string } = {},
): Promise<results.Resolution> {
  return inWorld(options, async (world) => (await resolution.resolveHandover(world, options)).resolution);
}

/** The repository's records, newest first. */
export function listHandovers(
  options: Options & { branch?: string; limit?: number } = {},
): Promise<results.HandoverList> {
  return inWorld(options, (world) => list.listHandovers(world, options));
}

/** What the next worker should know, in at most `budget` bytes. */
export function getBriefing(
  options: Options & { budget?: number; branch?: string; thread?: string } = {},
): Promise<results.Briefing> {
  return inWorld(options, (world) => briefing.getBriefing(world, options));
}

/** A thread's notes and conversation, as `majordomus continue` gives. The thread becomes the caller's own. */
export function continueThread(
  options: Options & { thread?: string; budget?: number } = {},
): Promise<results.Continuation> {
  return inWorld(options, (world) => continuing.continueThread(world, options));
}

/** A thread's notes, turns and lasting items, or the notes about `path`, as `majordomus log` gives. */
export function getLog(
  options: Options & { path?: string; thread?: string; turn?: number } = {},
): Promise<results.Log> {
  return inWorld(options, async (world) => (await log.readLog(world, options)).log);
}

/** Begins the worktree's task. */
export function startTask(
  options: Options & { task: string; scope?: string[]; profile?: string; owner?: string },
): Promise<results.StartedTask> {
  return inWorld(options, (world) => start.startTask(world, options));
}

/** Says that one thread, or all of a branch, is finished. */
export function markDone(
  options: Options & { message?: string; branch?: string; all?: boolean; thread?: string } = {},
): Promise<results.FinishedWork> {
  return inWorld(options, (world) => done.markDone(world, options));
}

async function inWorld<T>({ repo = "", onWarning }: Options, operation: (world: World) => T | Promise<T>): Promise<T> {
  try {
    const world = createWorld(resolve(repo), process.env, (message) => onWarning?.(message));
    return await operation({ ...world, isPlaceNamed: repo !== "" });
  } catch (error) {
    throw asFailure(error);
  }
}
