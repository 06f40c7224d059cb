import type { RecordSummary, Resolution } from "../base/results";
import type { World } from "../base/world";
import { resolutionLines } from "../briefing/resolution-text";
import type { Policy } from "../policy/policy";
import type { StoredRecord } from "../record/stored";
import type { Wishes } from "../drift/choose";
import { measureDrift } from "../drift/drift";
import { freshnessOf, isInFuture } from "../drift/freshness";
import { gitStateOf } from "../drift/git-state";
import { findParallel, lastWrittenHere } from "../drift/parallel";
import { recordsOfBranches } from "../store/catalog";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { serveRecord } from "../store/record-file";
import { take, viewBranch, type BranchView } from "./branch-view";
import type { ResolveOptions } from "./resolve-path";
import { openWorkspace, type Workspace } from "./workspace";

/** How far back to look for another machine's line of work. */
const PARALLEL_WINDOW = 50;
const WIDEST_WINDOW = 500;

export async function resolveHandover(
  world: World,
  options: ResolveOptions,
): Promise<{ resolution: Resolution; lines: string[] }> {
  const workspace = openWorkspace(world);
  const view = viewBranch(workspace, options.branch);
  const resolution = resolveIn(workspace, view, await loadPolicyOrDefaults(workspace.store), options);
  const { handover } = resolution;
  return { resolution, lines: handover ? resolutionLines(resolution, handover, view.branch, world.now()) : [] };
}

export function resolveIn(
  { world, checkout, store }: Workspace,
  view: BranchView,
  policy: Policy,
  wishes: Wishes,
): Resolution {
  const choice = view.choose(wishes);
  if (!choice) return { handover: null, newer: null, parallel: null, drift: null };
  const { record } = choice;
  const { summary, note } = serveRecord(store, record);
  const summarise = (other: StoredRecord | undefined): RecordSummary | null =>
    other ? serveRecord(store, other).summary : null;
  const state = view.isCheckedOut ? gitStateOf(checkout, record.header.head) : undefined;
  const age = world.now() - record.createdAt;
  return {
    handover: {
      ...summary,
      match: record.writtenInThisWorktree ? "same_worktree_same_branch" : "same_branch",
      git_state: state?.kind ?? "different_context",
      freshness: freshnessOf(age, policy),
      in_future: isInFuture(age),
      earlier_branch: view.lineage.kinship(record) === "earlier",
      note,
    },
    newer: summarise(choice.newer),
    parallel: summarise(parallelOf(view, record)),
    drift: state ? measureDrift(checkout, record.header, state, note) : null,
  };
}

function parallelOf(view: BranchView, record: StoredRecord): StoredRecord | undefined {
  const hasArrivals = view.catalog.folders.some(
    ({ origin, names }) => (origin === "synced" || origin === "imported") && names.length > 0,
  );
  if (!hasArrivals) return undefined;
  const recent = take(view.eligible(), PARALLEL_WINDOW);
  const unseen = recent.length < PARALLEL_WINDOW ? undefined : crowdedOut(view, recent);
  if (!unseen) return findParallel(recent, record);
  const wider: StoredRecord[] = [];
  for (const held of view.eligible()) if (wider.push(held) === WIDEST_WINDOW || held.id === unseen.id) break;
  return findParallel(wider, record);
}

/** When one side wrote all the recent records: the other side's newest, unless a note written here has seen it. */
function crowdedOut({ catalog, lineage }: BranchView, recent: readonly StoredRecord[]): StoredRecord | undefined {
  const sides = new Set(recent.map(({ origin }) => origin === "written"));
  if (sides.size > 1) return undefined;
  const origins = sides.has(true) ? ["synced", "imported"] : ["written"];
  const folders = catalog.folders.filter(({ origin = "" }) => origins.includes(origin));
  const [newest] = take(recordsOfBranches({ ...catalog, folders }, lineage.names), 1);
  return newest && newest.storedAt >= lastWrittenHere(recent) ? newest : undefined;
}
