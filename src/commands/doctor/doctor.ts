import { asFailure, errorMessage } from "../../base/errors";
import type { World } from "../../base/world";
import { hasPolicy } from "../../store/policy-file";
import { openWorkspace, worktreeStores } from "../../store/workspace";
import { checkIgnored, checkLeftovers, checkPolicy, checkTask } from "./files";
import { fault, type Check, type Examined, type Finding } from "./finding";
import { checkHookRuns, hostStatuses, type HostStatus } from "./hosts";
import { checkModes } from "./modes";
import { checkCopies, checkForgotten, checkVault } from "./records";
import { checkSetup } from "./setup";
import { checkSnapshots, measureSnapshots, type SnapshotsSize } from "./snapshots";

export type Reported = Omit<Finding, "mend">;

export interface Diagnosis {
  ok: boolean;
  /** Where all of our data lies. */
  locations: { policy: string; stores: string[]; vault: string };
  /** A sparse checkout may leave it off the disk. */
  has_policy: boolean;
  snapshots: SnapshotsSize;
  hosts: HostStatus[];
  findings: Reported[];
  fixed: Reported[];
}

// In the order in which they can be mended: a file must be readable before it is compared, and right before it is copied.
const CHECKS: Check[] = [
  checkPolicy,
  checkModes,
  checkIgnored,
  checkLeftovers,
  checkTask,
  checkCopies,
  checkVault,
  checkForgotten,
  checkSnapshots,
  checkSetup,
  checkHookRuns,
];

export async function diagnose(world: World, { fix = false }: { fix?: boolean }): Promise<Diagnosis> {
  const opened = openWorkspace(world);
  const workspace = { ...opened, worktrees: worktreeStores(opened) };
  const { store } = workspace;
  const findings: Finding[] = [];
  const fixed: Finding[] = [];
  for (const check of CHECKS) {
    const found = await runCheck(check, workspace);
    const mendable = fix ? found.filter(({ mend }) => mend) : [];
    for (const finding of mendable) await tryToMend(world, finding);
    // Only a second look shows that something was mended.
    const left = mendable.length > 0 ? await runCheck(check, workspace) : found;
    const stillFound = new Set(left.map(({ message }) => message));
    fixed.push(...mendable.filter(({ message }) => !stillFound.has(message)));
    findings.push(...left);
  }
  const report = ({ code, severity, message, remedy }: Finding): Reported => ({ code, severity, message, remedy });
  return {
    ok: findings.every(({ severity }) => severity !== "fault"),
    locations: {
      policy: store.policy,
      stores: workspace.worktrees.map(({ local }) => local),
      vault: store.vault,
    },
    has_policy: hasPolicy(store),
    snapshots: measureSnapshots(store),
    hosts: hostStatuses(workspace),
    findings: findings.map(report),
    fixed: fixed.map(report),
  };
}

/** One check that cannot run must not hide the others. */
async function runCheck(check: Check, workspace: Examined): Promise<Finding[]> {
  try {
    return await check(workspace);
  } catch (error) {
    const { message, hint } = asFailure(error);
    return [fault("unreadable", message, hint)];
  }
}

async function tryToMend(world: World, { message, mend }: Finding): Promise<void> {
  try {
    await mend?.();
  } catch (error) {
    world.warn(`could not mend "${message}": ${errorMessage(error)}`);
  }
}
