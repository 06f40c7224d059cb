import { isJsonObject } from "../base/json";
import { MINUTE } from "../base/time";
import { listActivity, readActivity, writeActivity } from "./activity-files";
import type { Store } from "./layout";

/** The latest run of one hook of one host. Either name is `unknown` when the command line did not give it. */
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

const nameOf = ({ host, event }: Pick<HookRun, "host" | "event">): string => `${host}-${event}.json`;

export function readHookRuns(store: Store): HookRun[] {
  return listActivity(store, "runs").flatMap((name) => readRun(store, name) ?? []);
}

export function hasHookRun(store: Store, hook: Pick<HookRun, "host" | "event">): boolean {
  return readRun(store, nameOf(hook)) !== undefined;
}

export function writeHookRun(store: Store, run: HookRun): void {
  writeActivity(store, "runs", nameOf(run), { content: run, at: run.at });
}

export function logHookRun(store: Store, run: HookRun): void {
  const earlier = run.failure ? undefined : readRun(store, nameOf(run));
  const failure = earlier?.failure;
  // Ages are shown in minutes, so a second good run within one is not worth a write.
  if (earlier && !failure && Math.abs(run.at - earlier.at) < MINUTE) return;
  writeHookRun(store, failure?.is_told === false ? { ...run, failure: { ...failure, is_latest: false } } : run);
}

function readRun(store: Store, name: string): HookRun | undefined {
  const { host, event, at, failure } = readActivity(store, "runs", name) ?? {};
  if (typeof host !== "string" || typeof event !== "string" || typeof at !== "number") return undefined;
  const run = { host, event, at };
  if (nameOf(run) !== name) return undefined;
  return isFailure(failure) ? { ...run, failure } : run;
}

function isFailure(value: unknown): value is HookFailure {
  if (!isJsonObject(value)) return false;
  return typeof value.at === "number" && typeof value.message === "string" && typeof value.hint === "string";
}
