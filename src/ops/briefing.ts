import { Failure } from "../base/failure";
import type { Briefing, RecordSummary } from "../base/results";
import type { TreeState } from "../base/tree-state";
import type { World } from "../base/world";
import { composeBriefing, DEFAULT_BUDGET, MIN_BUDGET, type BriefingMaterial, type Mention } from "../briefing/compose";
import { headline, objectiveName } from "../briefing/key-sections";
import { readTreeState } from "../git/tree-state";
import type { Policy } from "../policy/policy";
import { isClosing, type StoredRecord } from "../record/stored";
import { parentBranch } from "../drift/parent-branch";
import { maskLikelySecrets } from "../secrets/likely";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { serveRecord } from "../store/record-file";
import { readActiveTask } from "../store/task-file";
import { gatherNotices } from "./agents/notices";
import type { Reader } from "./agents/unrecorded-work";
import { take, viewBranch, type BranchView } from "./branch-view";
import { findOtherWork } from "./other-work";
import { resolveIn } from "./resolve";
import { openWorkspace, type Workspace } from "./workspace";

export interface BriefingOptions {
  /** In bytes of UTF-8. */
  budget?: number;
  branch?: string;
}

export async function getBriefing(
  world: World,
  { budget = DEFAULT_BUDGET, branch }: BriefingOptions,
): Promise<Briefing> {
  if (!(budget >= MIN_BUDGET)) {
    throw new Failure("usage", `a budget of ${budget} bytes is too small`, { hint: `give ${MIN_BUDGET} or more` });
  }
  const workspace = lookingOnce(openWorkspace(world));
  const policy = await loadPolicyOrDefaults(workspace.store);
  const reader = { snapshot: lazyTreeState(workspace) };
  return composeBriefing(gatherMaterial(workspace, viewBranch(workspace, branch), policy, reader), budget);
}

export function gatherMaterial(
  workspace: Workspace,
  view: BranchView,
  policy: Policy,
  reader: Reader,
): BriefingMaterial {
  const resolution = resolveIn(workspace, view, policy, { newest: true });
  const { handover } = resolution;
  const others = handover && !isClosing({ header: handover }) ? findOtherWork(workspace, view, policy, handover) : [];
  return {
    branch: view.branch,
    now: workspace.world.now(),
    policy,
    resolution,
    task: readActiveTask(workspace.store),
    otherWork: others.map((record) => mention(workspace, record, policy)),
    teammate: teammatesNewest(workspace, view, policy),
    parent: !handover && view.isCheckedOut ? parentNote(workspace, view) : undefined,
    notices: gatherNotices(workspace, view, policy, reader),
    mask: maskLikelySecrets,
  };
}

/** The drift and a snapshot both read the working tree. */
export function lookingOnce({ checkout, ...workspace }: Workspace): Workspace {
  return { ...workspace, checkout: { ...checkout, git: { ...checkout.git, memory: { blobs: new Map() } } } };
}

/** Asks git once, and only if asked. */
export function lazyTreeState({ checkout }: Workspace): () => TreeState {
  let snapshot: TreeState | undefined;
  return () => (snapshot ??= readTreeState(checkout));
}

function mention({ store }: Workspace, record: StoredRecord, policy: Policy): Mention {
  const { summary, note } = serveRecord(store, record);
  return { record: summary, objective: headline(maskLikelySecrets(note), objectiveName(policy), policy) };
}

function teammatesNewest(workspace: Workspace, view: BranchView, policy: Policy): Mention | undefined {
  const folders = view.catalog.folders.filter(({ origin }) => origin === "teammate");
  if (folders.length === 0) return undefined;
  for (const record of viewBranch(workspace, view.branch, { ...view.catalog, folders }).held()) {
    if (record.header.branch === view.branch) return mention(workspace, record, policy);
  }
  return undefined;
}

function parentNote(workspace: Workspace, view: BranchView): RecordSummary | undefined {
  const parent = parentBranch(workspace.checkout);
  const [newest] = parent === undefined ? [] : take(viewBranch(workspace, parent, view.catalog).eligible(), 1);
  return newest && !isClosing(newest) ? serveRecord(workspace.store, newest).summary : undefined;
}
