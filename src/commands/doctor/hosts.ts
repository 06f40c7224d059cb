import { HOSTS, type Host } from "../../base/conversation";
import { isoSeconds } from "../../base/time";
import { readHookRuns, writeHookRun, type HookRun } from "../../store/hook-runs";
import type { Workspace } from "../../store/workspace";
import { fault, remark, type Finding } from "./finding";
import { findInstallations, type Installation } from "./setup";

export interface HostStatus {
  host: Host;
  /** Where its hooks are installed. */
  set_up: Installation["scope"][];
  /** When one of its hooks last ran in this repository. */
  last_run: string | null;
}

export function hostStatuses(workspace: Workspace): HostStatus[] {
  const runs = readableRuns(workspace);
  const { found } = findInstallations(workspace);
  return HOSTS.map((host) => {
    const times = runs.filter((run) => run.host === host).map(({ at }) => at);
    return {
      host,
      set_up: found.filter((installation) => installation.host === host).map(({ scope }) => scope),
      last_run: times.length > 0 ? isoSeconds(Math.max(...times)) : null,
    };
  });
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

function readableRuns({ store }: Workspace): HookRun[] {
  try {
    return readHookRuns(store);
  } catch {
    // `checkHookRuns` reports it.
    return [];
  }
}
