import { errorMessage } from "../base/failure";
import { counted, safeLine } from "../base/text";
import { describeAge } from "../base/time";
import type { World } from "../base/world";
import { hasPolicy } from "../store/policy-file";
import { openWorkspace, worktreeStores } from "../store/workspace";
import { asLines, painter, STDOUT } from "../system/process";
import type { Invocation, Outcome } from "./command";
import { faultOf, type Check, type Examined, type Finding } from "./doctor/finding";
import { checkHookRuns, checkSetup, hostStatuses, type HostStatus } from "./doctor/hosts";
import { checkSnapshots, measureSnapshots, type SnapshotsSize } from "./doctor/snapshots";
import { STORE_CHECKS } from "./doctor/store";

export interface Diagnosis {
  ok: boolean;
  /** Where all of our data lies. */
  locations: { policy: string; stores: string[]; vault: string };
  /** A sparse checkout may leave it off the disk. */
  has_policy: boolean;
  snapshots: SnapshotsSize;
  hosts: HostStatus[];
  findings: Finding[];
  fixed: Finding[];
}

const FAULT_FOUND = 10;

const CHECKS: Check[] = [...STORE_CHECKS, checkSnapshots, checkSetup, checkHookRuns];

export async function diagnose(world: World, { fix = false }: { fix?: boolean }): Promise<Diagnosis> {
  const opened = openWorkspace(world);
  const workspace = { ...opened, worktrees: worktreeStores(opened) };
  const { store } = workspace;
  const findings: Finding[] = [];
  const fixed: Finding[] = [];
  for (const check of CHECKS) {
    const found = await runCheck(check, workspace);
    const mendable = fix ? found.filter(({ mend }) => mend) : [];
    for (const { message, mend } of mendable) {
      try {
        await mend?.();
      } catch (error) {
        world.warn(`could not mend "${message}": ${errorMessage(error)}`);
      }
    }
    // Only a second look shows that something was mended.
    const left = mendable.length > 0 ? await runCheck(check, workspace) : found;
    const stillFound = new Set(left.map(({ message }) => message));
    fixed.push(...mendable.filter(({ message }) => !stillFound.has(message)));
    findings.push(...left);
  }
  return {
    ok: findings.every(({ severity }) => severity !== "fault"),
    locations: { policy: store.policy, stores: workspace.worktrees.map(({ local }) => local), vault: store.vault },
    has_policy: hasPolicy(store),
    snapshots: measureSnapshots(store),
    hosts: hostStatuses(workspace),
    findings,
    fixed,
  };
}

/** One check that cannot run must not hide the others. */
async function runCheck(check: Check, workspace: Examined): Promise<Finding[]> {
  try {
    return await check(workspace);
  } catch (error) {
    return [faultOf("unreadable", error)];
  }
}

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const diagnosis = await diagnose(world, { fix: flags.has("fix") });
  const { locations, snapshots, hosts, findings, fixed, ok } = diagnosis;
  const paint = painter(STDOUT, world.env);
  const faults = findings.filter(({ severity }) => severity === "fault").length;
  const lines = [
    `Policy: ${safeLine(locations.policy)}${diagnosis.has_policy ? "" : " (none: the defaults hold)"}`,
    ...locations.stores.map((store) => `Store: ${safeLine(store)}`),
    `Vault: ${safeLine(locations.vault)}`,
    `Snapshots: ${snapshots.count}, in ${Math.ceil(snapshots.bytes / 1024)} KiB`,
    ...hosts.map((status) => hostLine(status, world.now())),
    "",
    ...fixed.map(({ message }) => `${paint("green", "fixed:")} ${safeLine(message)}`),
    ...findings.flatMap(({ severity, message, remedy }) => [
      `${paint(severity === "fault" ? "red" : "yellow", `${severity}:`)} ${safeLine(message)}`,
      `  remedy: ${safeLine(remedy)}`,
    ]),
    ok ? "No faults." : `${counted(faults, "fault")}.`,
  ];
  return { json: diagnosis, text: asLines(lines), exitCode: ok ? 0 : FAULT_FOUND };
}

function hostLine({ host, set_up: scopes, last_run: lastRun }: HostStatus, now: number): string {
  const state = scopes.length > 0 ? `set up (${scopes.join(", ")})` : "not set up";
  if (lastRun !== null) return `Host ${host}: ${state}; a hook last ran ${describeAge(Date.parse(lastRun), now)}`;
  return `Host ${host}: ${state}${scopes.length > 0 ? "; no hook has run here yet" : ""}`;
}
