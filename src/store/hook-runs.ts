// Each hook's latest run and last error, for `doctor` and the next briefing.
import { existsSync } from "node:fs";
import type { HookEvent, Host } from "../base/conversation";
import { objectAt } from "../base/text";
import { MINUTE } from "../base/time";
import { listFolder, readJsonFile } from "../system/files";
import { agentsPath } from "./journal";
import { replaceInGitDirectory } from "./vault";
import type { Store } from "./workspace";
import { createMarker } from "./write-files";

/** Either name is `unknown` when the command line did not give it. */
export interface HookRun {
  host: string;
  event: string;
  at: number;
  /** It outlasts later runs that succeed, until an agent has been told of it. */
  failure?: HookFailure;
}

export interface HookFailure {
  at: number;
  message: string;
  hint: string;
  is_told: boolean;
  /** No run has succeeded since. */
  is_latest: boolean;
}

const VERSION = 1;
const MAX_BYTES = 64 * 1024;

const nameOf = ({ host, event }: Pick<HookRun, "host" | "event">): string => `${host}-${event}.json`;

export function readHookRuns(store: Store): HookRun[] {
  return listFolder(agentsPath(store, "runs")).flatMap((name) => readRun(store, name) ?? []);
}

export function hasHookRun(store: Store, host: Host, event: HookEvent): boolean {
  return existsSync(agentsPath(store, "runs", nameOf({ host, event })));
}

export function writeHookRun(store: Store, run: HookRun): void {
  const text = JSON.stringify({ schema_version: VERSION, ...run });
  replaceInGitDirectory(store, agentsPath(store, "runs", nameOf(run)), text);
}

export function logHookRun(store: Store, run: HookRun): void {
  const earlier = run.failure ? undefined : readRun(store, nameOf(run));
  const failure = earlier?.failure;
  // Ages are shown in minutes, so a second good run within one is not worth a write.
  if (earlier && !failure && Math.abs(run.at - earlier.at) < MINUTE) return;
  writeHookRun(store, failure?.is_told === false ? { ...run, failure: { ...failure, is_latest: false } } : run);
}

/** Notes that the user is told that prompts are kept. False when they have been already. */
export function markPromptsTold(store: Store): boolean {
  return !existsSync(agentsPath(store, "told-of-prompts")) && createMarker(store, agentsPath(store, "told-of-prompts"));
}

function readRun(store: Store, name: string): HookRun | undefined {
  const stored = readJsonFile(agentsPath(store, "runs", name), MAX_BYTES);
  const { schema_version: version, host, event, at, failure } = stored ?? {};
  if (version !== VERSION || typeof host !== "string" || typeof event !== "string" || typeof at !== "number")
    return undefined;
  const run = { host, event, at };
  if (nameOf(run) !== name) return undefined;
  const { at: failedAt, message, hint } = objectAt(failure);
  const hasFailed = typeof failedAt === "number" && typeof message === "string" && typeof hint === "string";
  return hasFailed ? { ...run, failure: failure as HookFailure } : run;
}

export const PROMPTS_ARE_KEPT: string =
  "Your prompts are kept in the repository's git folder for 14 days, with likely secrets masked. They reach the next " +
  "agent that takes up the work, which may be another vendor's. `git config majordomus.prompts false` keeps none.";

export type FailedRun = HookRun & { failure: HookFailure };

/** Those that no agent has heard of. */
export function untoldFailures(store: Store): FailedRun[] {
  return readHookRuns(store).filter((run): run is FailedRun => run.failure?.is_told === false);
}
