import { errorMessage } from "../../base/errors";
import { HOSTS, type Host } from "../../base/hosts";
import { isoSeconds } from "../../base/time";
import type { Place, Scope } from "../../hosts/config/adapter";
import { ADAPTERS, userPlace } from "../../hosts/config/hosts";
import { isInstalled } from "../../hosts/config/plan";
import { readHookRuns, writeHookRun, type HookRun } from "../../store/hook-runs";
import { findProgram } from "../../system/programs";
import type { Workspace } from "../workspace";
import { fault, remark, type Finding } from "./finding";

export interface HostStatus {
  host: Host;
  /** Where its hooks are installed. */
  set_up: Scope[];
  /** When one of its hooks last ran in this repository. */
  last_run: string | null;
}

export function hostStatuses(workspace: Workspace): HostStatus[] {
  const runs = readableRuns(workspace);
  return HOSTS.map((host) => {
    const times = runs.filter((run) => run.host === host).map(({ at }) => at);
    return {
      host,
      set_up: placesOf(workspace)
        .filter((place) => readHooks(host, place) === true)
        .map(({ scope }) => scope),
      last_run: times.length > 0 ? isoSeconds(Math.max(...times)) : null,
    };
  });
}

export function checkHosts(workspace: Workspace): Finding[] {
  const readings = HOSTS.flatMap((host) => placesOf(workspace).map((place) => readHooks(host, place)));
  const findings = readings
    .filter((reading) => typeof reading === "string")
    .map((why) => remark("host_config", why, "mend the file: its host may be unable to read it too"));
  if (readings.includes(true) && !findProgram("majordomus", workspace.world.env)) {
    findings.push(remark("not_on_path", "hooks are set up, but majordomus is not on PATH", "put it on PATH"));
  }
  return findings;
}

export function checkHookRuns({ store }: Workspace): Finding[] {
  return readHookRuns(store).flatMap(({ failure, ...run }) => {
    if (!failure) return [];
    const message = `\`hook ${run.event}\` of ${run.host} failed at ${isoSeconds(failure.at)}: ${failure.message}`;
    if (!failure.is_latest) return [remark("hook_failed", message, "none: it has succeeded since")];
    const remedy = `${failure.hint}; its next good run clears this report, and so does \`majordomus doctor --fix\``;
    return [fault("hook_failed", message, remedy, () => writeHookRun(store, run))];
  });
}

function placesOf({ world, store }: Workspace): Place[] {
  return [{ scope: "project", root: store.root }, userPlace(world.env)];
}

/** Whether the host's hooks are there, or why that cannot be told. */
function readHooks(host: Host, place: Place): boolean | string {
  try {
    return ADAPTERS[host].entries(place).some((entry) => entry.purpose === "hooks" && isInstalled(place, entry));
  } catch (error) {
    return errorMessage(error);
  }
}

function readableRuns({ store }: Workspace): HookRun[] {
  try {
    return readHookRuns(store);
  } catch {
    // `checkHookRuns` reports it.
    return [];
  }
}
