import { HOST_TITLES, isHost } from "../base/conversation";
import { Failure } from "../base/failure";
import { counted, firstNames, safeLine } from "../base/text";
import { describeAge, isoSeconds } from "../base/time";
import { DELETED, NO_COMMIT } from "../base/tree-state";
import type { World } from "../base/world";
import { capture } from "../code/capture";
import { gitStatesOf, judgeAtTip } from "../code/drift";
import { restoreSnapshot, type RestoredFiles, type RestoreRequest } from "../code/restore/restore";
import { filesByPath, isKept, NO_CODE, type Snapshot, type SnapshotFile } from "../code/snapshot";
import { readSnapshot } from "../code/stored";
import { branchEvents } from "../git/reflog";
import { committedSince, hasCommit } from "../git/snapshot-commits";
import { lookUpBlobs } from "../git/trees";
import { hasObject } from "../store/objects";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { openWorkspace } from "../store/workspace";
import { asLines } from "../system/process";
import { identifyCaller } from "../work/caller";
import { newestSnapshot } from "../work/notes";
import { findStep, pathFromRoot, readWork, type NamedStep, type Work } from "../work/read";
import { filesOf, hasNoteOrChange, idBefore, isUnfinished, shortId, type Step, type Thread } from "../work/thread";
import { captureHere, readView, type View } from "../work/view";
import type { Invocation, Outcome } from "./command";

export interface RestoreOptions {
  id?: string;
  thread?: string;
  /** From `world.cwd`. */
  paths?: readonly string[];
  dryRun?: boolean;
}

export interface Restored extends RestoredFiles {
  /** Null when the branch's last thread has none to put back. */
  snapshot: string | null;
  record: string | null;
  branch: string;
  taken_at: string | null;
  dry_run: boolean;
}

export interface ListedSnapshot {
  id: string;
  thread: string;
  branch: string;
  taken_at: string;
  /** What it was taken with. */
  kind: "note" | "before_turn" | "after_turn";
  agent: string | null;
  /** What it holds that the worktree lacks. */
  files: string[];
}

/** A step's snapshot, or the one before it. */
interface Chosen extends NamedStep {
  snapshot: Snapshot;
}

export async function restore(world: World, options: RestoreOptions): Promise<Restored> {
  const { id, thread: threadId, dryRun = false } = options;
  if (id !== undefined && threadId !== undefined) {
    throw new Failure("usage", "restore takes an ID or --thread, not both", { hint: "choose one of the two" });
  }
  const view = await viewFor(world);
  const reference = id ?? threadId;
  const chosen = reference === undefined ? lastSnapshot(view) : namedSnapshot(view, reference, id !== undefined);
  const nothing = { snapshot: null, record: null, branch: view.branch, taken_at: null, dry_run: dryRun };
  if (!chosen) return { ...nothing, fast_forward: null, written: [], deleted: [], left_out: [] };
  const paths = (options.paths ?? []).map((path) => pathFromRoot(view, path));
  const absent = paths.filter(
    (path) => path !== "" && !chosen.snapshot.files.some((file) => `${file.path}/`.startsWith(`${path}/`)),
  );
  if (absent.length > 0) {
    throw new Failure("not_found", `snapshot ${idOf(chosen)} has no uncommitted change to ${absent.join(", ")}`, {
      hint: "`majordomus restore --list` names each snapshot's files",
    });
  }
  return restoreChosen(view, chosen, { isNamed: reference !== undefined, paths, dryRun });
}

/** Puts back a thread's snapshot, which need not be of the branch that is out. */
export function restoreChosen(
  view: Work,
  chosen: Chosen,
  asked: Pick<RestoreRequest, "isNamed" | "paths" | "dryRun">,
): Restored {
  const { checkout, store } = view;
  const { thread, step, snapshot, isBefore } = chosen;
  const held = new Map<string, Set<string>>();
  const earlier = new Set<string>();
  for (const each of snapshotsOf(thread)) {
    for (const { path, object } of readSnapshot(store, each.snapshot)?.files ?? []) {
      if (object !== undefined && hasObject(store, object))
        held.set(path, (held.get(path) ?? new Set<string>()).add(object));
      if (each.step.order < step.order) earlier.add(`${object ?? DELETED} ${path}`);
    }
  }
  // Work that comes back from another machine may have dropped a file that it had when it left.
  const [listed, own] = [filesByPath(snapshot), new Set(filesOf(thread.turns))];
  const isSuperseded = ({ path, version, object = version }: SnapshotFile): boolean =>
    own.has(path) && !listed.has(path) && earlier.has(`${object} ${path}`);
  const superseded =
    snapshot.isReceived && !snapshot.unlisted && asked.paths.length === 0
      ? capture(view).snapshot.files.filter(isSuperseded)
      : [];
  // Commits that this branch has had and lost were dropped on purpose.
  const isNew =
    snapshot.isReceived === true &&
    !branchEvents(checkout, checkout.branch).some(({ commit }) => commit === snapshot.head);
  const id = idOf(chosen);
  const request = {
    ...asked,
    id,
    snapshot,
    branch: step.branch,
    mayMove: asked.isNamed || isNew,
    held,
    superseded: superseded.map(({ path }) => path),
  };
  return {
    snapshot: id,
    record: step.kind === "note" ? step.id : null,
    branch: step.branch,
    taken_at: isoSeconds(step.kind === "turn" && isBefore ? step.prompt.at : step.at),
    dry_run: asked.dryRun,
    ...restoreSnapshot(view, request),
  };
}

async function viewFor(world: World): Promise<View> {
  const workspace = openWorkspace(world);
  return readView(await readWork(workspace), identifyCaller(workspace), await loadPolicyOrDefaults(workspace.store));
}

function idOf({ step, isBefore }: NamedStep): string {
  return step.kind === "turn" && isBefore ? idBefore(step) : shortId(step);
}

/** Oldest first. */
function snapshotsOf(thread: Thread): (NamedStep & { snapshot: string })[] {
  return thread.steps.flatMap((step) =>
    [step.kind === "turn" ? step.prompt.snapshot : undefined, step.snapshot].flatMap((snapshot, index) =>
      snapshot === undefined ? [] : { thread, step, isBefore: index === 0, snapshot },
    ),
  );
}

/** With `isExact` the ID names a snapshot, if its step has one. Else it names a thread, whose newest it is. */
function namedSnapshot(view: View, reference: string, isExact: boolean): Chosen {
  const found = findStep(view, reference);
  const { thread, step, isBefore } = found;
  // A turn that is still running has none yet, and a closing record never has.
  const standsForThread = !isExact || step.kind === "done" || (step.kind === "turn" && !step.end && !isBefore);
  const own = standsForThread
    ? undefined
    : readSnapshot(view.store, step.kind === "turn" && isBefore ? step.prompt.snapshot : step.snapshot);
  const newest = standsForThread ? newestSnapshot(view, thread) : undefined;
  const chosen = own ? { ...found, snapshot: own } : newest && { thread, ...newest };
  return chosen && holdsCode(chosen.snapshot)
    ? chosen
    : noSnapshot(view, standsForThread ? (thread.notes.at(-1) ?? step) : step);
}

function holdsCode({ files }: Snapshot): boolean {
  return files.length === 0 || files.some(({ leftOut }) => leftOut !== NO_CODE);
}

function noSnapshot({ store }: View, step: Step): never {
  if (step.snapshot !== undefined && hasObject(store, step.snapshot) && !readSnapshot(store, step.snapshot)) {
    throw new Failure(
      "bad_snapshot",
      `snapshot ${shortId(step)} is damaged, or of a later release; nothing was changed`,
      {
        hint: "`majordomus doctor --fix` drops what is damaged, and `majordomus restore --list` names the others",
      },
    );
  }
  throw new Failure("not_found", `${shortId(step)} has no snapshot here`, {
    hint:
      step.worktree === undefined
        ? "run `majordomus sync --code` on the machine that it is from"
        : "it has expired, or keep_code is false; `majordomus restore --list` names those that there are",
  });
}

/** The newest of the last thread here that changed files. Looking further back would bring back what was dropped on purpose. */
function lastSnapshot(view: View): Chosen | undefined {
  const isOwn = (thread: Thread): boolean =>
    thread.teammate === undefined && !thread.isEarlier && hasNoteOrChange(thread);
  // A teammate's work, or another branch's, is the user's here once they have continued it.
  const thread = view.here.find(isOwn) ?? view.own.findLast(isOwn);
  if (!thread) {
    const others = view.threads.filter(
      (each) => isUnfinished(each) && each.steps.some(({ snapshot }) => snapshot) && hasNoteOrChange(each),
    );
    throw new Failure("not_found", `there is no snapshot of your work on ${view.branch}`, {
      causes: others.slice(0, 10).map(({ newest, branch }) => `${shortId(newest)} is of ${branch}`),
      hint:
        others.length > 0
          ? "`majordomus continue --checkout ID` goes to one of these, and restores it"
          : "one is taken with each note and each agent's turn; `majordomus restore --list` names any others",
    });
  }
  if (thread.status === "finished" || thread.status === "merged") return undefined;
  const newest = newestSnapshot(view, thread);
  return newest && holdsCode(newest.snapshot)
    ? { thread, ...newest }
    : noSnapshot(view, thread.notes.at(-1) ?? thread.newest);
}

/** The snapshots of this worktree or this branch that hold something which the worktree lacks, newest first. */
export async function listSnapshots(world: World): Promise<ListedSnapshot[]> {
  const view = await viewFor(world);
  const { checkout, store } = view;
  const { git, head } = checkout;
  const isHere = ({ step }: NamedStep): boolean =>
    step.teammate === undefined && (step.worktree === store.root || step.branch === checkout.branch);
  const orderOf = ({ step, isBefore }: NamedStep): number =>
    step.kind !== "turn" ? step.order : isBefore ? step.prompt.order : (step.end?.order ?? 0);
  // Of the steps that share a snapshot, the first made it.
  const all = view.threads
    .flatMap(snapshotsOf)
    .filter(isHere)
    .sort((left, right) => orderOf(right) - orderOf(left));
  const distinct = [...new Map(all.map((each) => [each.snapshot, each])).values()].flatMap((each) => {
    const snapshot = readSnapshot(store, each.snapshot);
    return snapshot ? { ...each, snapshot } : [];
  });

  const now = filesByPath(captureHere(view).snapshot);
  const paths = new Set(distinct.flatMap(({ snapshot }) => snapshot.files.map(({ path }) => path)));
  const blobOf = lookUpBlobs(
    git,
    Array.from(paths, (path) => ({ commit: head, path })),
  );
  const committed = head === NO_COMMIT ? new Map<string, string[]>() : committedSince(git, NO_COMMIT, head);
  const lacks = ({ path, version, base }: SnapshotFile): boolean =>
    version !== base &&
    version !== (now.get(path)?.version ?? blobOf(head, path)) &&
    !committed.get(path)?.includes(version);
  const heads = [
    ...new Set(distinct.flatMap(({ step, snapshot }) => (step.branch === checkout.branch ? snapshot.head : []))),
  ];
  const states = gitStatesOf(
    checkout,
    heads.map((from) => ({ from, to: head })),
  );
  const dropped = new Map(
    heads.flatMap((commit, index) =>
      states[index] === "diverged"
        ? [[commit, judgeAtTip(checkout, { head: commit, files: [] }, head).missing] as const]
        : [],
    ),
  );
  return distinct.flatMap((chosen): ListedSnapshot | [] => {
    const { thread, step, isBefore, snapshot } = chosen;
    const files = [
      ...new Set([
        ...snapshot.files.filter((file) => isKept(file) && lacks(file)).map(({ path }) => path),
        ...(dropped.get(snapshot.head) ?? []),
      ]),
    ].sort();
    if (files.length === 0 && (snapshot.commits === undefined || hasCommit(git, snapshot.head))) return [];
    return {
      id: idOf(chosen),
      thread: thread.id,
      branch: step.branch,
      taken_at: isoSeconds(step.kind === "turn" && isBefore ? step.prompt.at : step.at),
      kind: step.kind !== "turn" ? "note" : isBefore ? "before_turn" : "after_turn",
      agent: isHost(step.agent) ? step.agent : null,
      files,
    };
  });
}

function snapshotLine({ id, taken_at, kind, agent, files }: ListedSnapshot, now: number): string {
  const who = isHost(agent) ? HOST_TITLES[agent] : undefined;
  const whose =
    kind === "note"
      ? `with a note${who ? ` by ${who}` : ""}`
      : `${kind === "before_turn" ? "before" : "after"} a turn${who ? ` of ${who}` : ""}`;
  return safeLine(
    `${id}  ${describeAge(Date.parse(taken_at), now).padStart(7)}  ${whose}: ${firstNames(files, 8) || "commits"}`,
  );
}

export function restoredLines({ fast_forward: moved, branch, written, deleted, dry_run }: Restored): string[] {
  const [move, write, remove] = dry_run
    ? ["would fast-forward", "would restore", "would delete"]
    : ["fast-forwarded", "restored", "deleted"];
  return [
    ...(moved ? [`${move} ${branch} by ${counted(moved.commits, "commit")}, to ${moved.to.slice(0, 7)}`] : []),
    ...written.map((path) => `${write} ${path}`),
    ...deleted.map((path) => `${remove} ${path}`),
  ];
}

export async function run({ world, flags, operands: [id, ...paths] }: Invocation): Promise<Outcome> {
  if (flags.has("list")) {
    if (id !== undefined) throw new Failure("usage", "--list takes no ID", { hint: "see `majordomus restore --help`" });
    const snapshots = await listSnapshots(world);
    const remark =
      snapshots.length > 0
        ? "`majordomus restore ID [PATH...]` puts one back"
        : "no snapshot holds anything that the worktree lacks";
    return {
      json: { snapshots },
      text: asLines(snapshots.map((each) => snapshotLine(each, world.now()))),
      remarks: [remark],
    };
  }
  const restored = await restore(world, { id, paths, thread: flags.text("thread"), dryRun: flags.has("dry-run") });
  const lines = restoredLines(restored);
  const { snapshot, branch, taken_at: takenAt } = restored;
  const source =
    takenAt && `snapshot ${snapshot ?? ""} of ${branch}, taken ${describeAge(Date.parse(takenAt), world.now())}`;
  const why = source ? ` from ${source}` : `: the last work on ${branch} has ended`;
  const ending =
    lines.length > 0
      ? `From ${source ?? ""}.`
      : `Nothing to restore${why}. \`majordomus restore --list\` names older snapshots.`;
  return { json: restored, text: asLines([...lines, ending].map(safeLine)), isCommitted: !restored.dry_run };
}
