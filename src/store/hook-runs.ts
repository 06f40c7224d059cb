import { isJsonObject } from "../base/json";
import { MINUTE } from "../base/time";
import { modifiedAt } from "../system/files";
import { isAbandoned, newProcessTag } from "../system/process";
import { activityPath, listActivity, readActivity, removeActivity, writeActivity } from "./activity-files";
import type { Store } from "./layout";
import { createMarker } from "./write-files";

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

const KILLED = {
  message: "it was killed before it finished, probably by its host's timeout",
  hint: "see what makes `git status` slow here, or raise the hook's timeout in the host's settings",
};

const nameOf = ({ host, event }: Pick<HookRun, "host" | "event">): string => `${host}-${event}.json`;

export function readHookRuns(store: Store): HookRun[] {
  const runs = listActivity(store, "runs").flatMap((name) => readRun(store, name) ?? []);
  return [...new Map([...runs, ...killedRuns(store).values()].map((run) => [nameOf(run), run])).values()];
}

/** Leaves a mark that outlasts a hook that is killed. Returns what removes it. */
export function markRunning(store: Store, { host, event }: Pick<HookRun, "host" | "event">): () => void {
  const name = `${host}-${event}-${newProcessTag()}`;
  createMarker(store, activityPath(store, "running", name));
  return () => removeActivity(store, "running", name);
}

/** By the names of their marks. */
function killedRuns(store: Store): Map<string, HookRun> {
  const killed = new Map<string, HookRun>();
  for (const name of listActivity(store, "running")) {
    const path = activityPath(store, "running", name);
    const [host = "", event = ""] = name.split("-");
    // In this order: a hook that ends removes its mark first.
    const at = isAbandoned(path, MINUTE) ? modifiedAt(path) : undefined;
    if (at !== undefined)
      killed.set(name, { host, event, at, failure: { ...KILLED, at, is_told: false, is_latest: true } });
  }
  return killed;
}

export function hasHookRun(store: Store, hook: Pick<HookRun, "host" | "event">): boolean {
  return readRun(store, nameOf(hook)) !== undefined;
}

export function writeHookRun(store: Store, run: HookRun): void {
  writeActivity(store, "runs", nameOf(run), { content: run, at: run.at });
  for (const [name, killed] of killedRuns(store))
    if (nameOf(killed) === nameOf(run)) removeActivity(store, "running", name);
}

export function logHookRun(store: Store, run: HookRun): void {
  const killed = [...killedRuns(store).values()].find((each) => nameOf(each) === nameOf(run));
  const earlier = run.failure ? undefined : (killed ?? readRun(store, nameOf(run)));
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
