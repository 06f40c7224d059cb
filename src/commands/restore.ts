import { HOST_TITLES, isHost } from "../base/conversation";
import { Failure } from "../base/failure";
import { counted, firstNames, safeLine } from "../base/text";
import { describeAge, isoSeconds } from "../base/time";
import { DELETED, NO_COMMIT } from "../base/tree-state";
import type { World } from "../base/world";
import { capture } from "../code/capture";
import { judgeAtTip } from "../code/drift";
import { restoreSnapshot, type RestoredFiles, type RestoreRequest } from "../code/restore/restore";
import {
  filesByPath,
  isKept,
  mayHide,
  NO_CODE,
  pathOf,
  readSnapshot,
  type Snapshot,
  type SnapshotFile,
} from "../code/snapshot";
import { branchEvents } from "../git/branches";
import { droppedCommits, mergeBase } from "../git/commits";
import { readEntries } from "../git/scratch";
import { committedSince, hasCommit } from "../git/snapshot-commits";
import { blobsInCommit, diffCommits } from "../git/trees";
import { nextOrder } from "../store/journal";
import { hasObject } from "../store/objects";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { openWorkspace } from "../store/workspace";
import { rememberVersions, replacedBy } from "../sync/versions";
import { asLines } from "../system/process";
import { identifyCaller } from "../work/caller";
import { newestSnapshot } from "../work/notes";
import { findStep, pathFromRoot, readWork, type NamedStep, type Work } from "../work/read";
import { hasChanged, hasNoteOrChange, idBefore, isUnfinished, shortId, type Step, type Thread } from "../work/thread";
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
type Chosen = NamedStep & { snapshot: Snapshot };
type NamedSnapshot = NamedStep & { snapshot: string };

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
  return restoreChosen(view, chosen, { isNamed: reference !== undefined, paths, dryRun });
}

/** Puts back a thread's snapshot, which need not be of the branch that is out. With `replaceable`, no other local change may go. */
export function restoreChosen(
  view: Work,
  chosen: Chosen,
  asked: Pick<RestoreRequest, "isNamed" | "paths" | "dryRun">,
  replaceable?: readonly SnapshotFile[],
): Restored {
  const { checkout, store } = view;
  const { thread, step } = chosen;
  const snapshot = asked.paths.length > 0 ? partOf(view, chosen, asked.paths) : chosen.snapshot;
  const keyOf = ({ path, version, object = version }: SnapshotFile): string => `${object} ${path}`;
  const replaced = replaceable ?? (snapshot.replaces?.length ? replacedBy(snapshot, capture(view).snapshot.files) : []);
  const ofThread = snapshotsOf(thread).flatMap((each) => readSnapshot(store, each.snapshot)?.files ?? []);
  const held = new Set([...(replaceable ? [] : ofThread), ...replaced].map(keyOf));
  const listed = filesByPath(snapshot);
  const superseded = asked.paths.length > 0 ? [] : replaced.map(pathOf).filter((path) => !listed.has(path));
  // Commits that this branch has had and lost were dropped on purpose.
  const wasHere = (): boolean => branchEvents(checkout, checkout.branch).some(({ commit }) => commit === snapshot.head);
  const mayMove = asked.isNamed || (snapshot.isReceived === true && !wasHere());
  const [id, { branch }] = [idOf(chosen), step];
  const restored = restoreSnapshot(view, { ...asked, id, snapshot, branch, mayMove, held, superseded });
  if (snapshot.isReceived && !asked.dryRun)
    rememberVersions(store, thread, snapshot, nextOrder(store, view.world.now()));
  return {
    snapshot: id,
    record: step.kind === "note" ? step.id : null,
    branch,
    taken_at: takenAt(chosen),
    dry_run: asked.dryRun,
    ...restored,
  };
}

/** The snapshot's changes at or under these paths. Each must name one, or a file that lay as it was committed. */
function partOf({ checkout: { git } }: Work, chosen: Chosen, paths: readonly string[]): Snapshot {
  const { snapshot } = chosen;
  const filesAt = (asked: string): SnapshotFile[] =>
    snapshot.files.filter(({ path }) => asked === "" || `${path}/`.startsWith(`${asked}/`));
  const others = paths.filter((path) => path !== "" && filesAt(path).length === 0);
  const committed = hasCommit(git, snapshot.head) ? blobsInCommit(git, snapshot.head, others) : undefined;
  const absent = others.filter(
    (path) => !committed?.has(path) || mayHide(snapshot, path, committed.get(path) ?? DELETED),
  );
  if (absent.length === 0) return { ...snapshot, files: [...new Set(paths.flatMap(filesAt))], unlisted: undefined };
  throw new Failure("not_found", `snapshot ${idOf(chosen)} has nothing to put back at ${absent.join(", ")}`, {
    hint: "`majordomus restore --list` names each snapshot's files",
  });
}

async function viewFor(world: World): Promise<View> {
  const workspace = openWorkspace(world);
  return readView(await readWork(workspace), identifyCaller(workspace), await loadPolicyOrDefaults(workspace.store));
}

function idOf({ step, isBefore }: NamedStep): string {
  return step.kind === "turn" && isBefore ? idBefore(step) : shortId(step);
}

function takenAt({ step, isBefore }: NamedStep): string {
  return isoSeconds(step.kind === "turn" && isBefore ? step.prompt.at : step.at);
}

function snapshotsOf(thread: Thread): NamedSnapshot[] {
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
  if (!isExact || step.kind === "done" || (step.kind === "turn" && !step.end && !isBefore))
    return newestOf(view, thread);
  return withCode(view, found, readSnapshot(view.store, storedIdOf(found)));
}

function storedIdOf({ step, isBefore }: NamedStep): string | undefined {
  return step.kind === "turn" && isBefore ? step.prompt.snapshot : step.snapshot;
}

function newestOf(view: View, thread: Thread): Chosen {
  const { step = thread.notes.at(-1) ?? thread.newest, snapshot } = newestSnapshot(view, thread) ?? {};
  return withCode(view, { thread, step }, snapshot);
}

function withCode({ store }: View, named: NamedStep, snapshot: Snapshot | undefined): Chosen {
  if (snapshot && !snapshot.files.some(({ leftOut }) => leftOut === NO_CODE)) return { ...named, snapshot };
  const stored = storedIdOf(named);
  if (!snapshot && stored !== undefined && hasObject(store, stored)) {
    throw new Failure(
      "bad_snapshot",
      `snapshot ${idOf(named)} is damaged, or of a later release; nothing was changed`,
      {
        hint: "`majordomus doctor --fix` drops what is damaged, and `majordomus restore --list` names the others",
      },
    );
  }
  const ifLocal = "it has expired, or keep_code is false; `majordomus restore --list` names those that there are";
  throw new Failure("not_found", `${idOf(named)} has no snapshot here`, {
    hint: named.step.worktree === undefined ? "run `majordomus sync --code` on the machine that it is from" : ifLocal,
  });
}

/** The newest of the last thread here that changed files. Looking further back would bring back what was dropped on purpose. */
function lastSnapshot(view: View): Chosen | undefined {
  const isOwn = (thread: Thread): boolean => !thread.teammate && !thread.isEarlier && hasNoteOrChange(thread);
  const own = view.here.filter(isOwn);
  // A teammate's work, or another branch's, is the user's here once they have continued it.
  const last = own[0] ?? view.own.findLast(isOwn);
  if (!last) {
    const others = view.threads.filter((each) => isUnfinished(each) && hasNoteOrChange(each) && snapshotsOf(each)[0]);
    const ifNone = "one is taken with each note and each agent's turn; `majordomus restore --list` names any others";
    throw new Failure("not_found", `there is no snapshot of your work on ${view.branch}`, {
      causes: others.slice(0, 10).map(({ newest, branch }) => `${shortId(newest)} is of ${branch}`),
      hint: others.length > 0 ? "`majordomus continue --checkout ID` goes to one of these, and restores it" : ifNone,
    });
  }
  // A thread of notes alone has changed nothing while the worktree was clean and HEAD stayed where it was.
  const headOf = (thread: Thread): string | undefined => newestSnapshot(view, thread)?.snapshot.head;
  const isClean = ({ snapshot }: Step): boolean => readSnapshot(view.store, snapshot)?.files.length === 0;
  const changed = own.find((thread) => hasChanged(thread) || !thread.notes.every(isClean));
  const thread = changed && headOf(changed) !== undefined && headOf(changed) === headOf(last) ? changed : last;
  return thread.status === "finished" || thread.status === "merged" ? undefined : newestOf(view, thread);
}

/** The snapshots of this worktree or this branch that hold something which the worktree lacks, newest first. */
export async function listSnapshots(world: World): Promise<ListedSnapshot[]> {
  const view = await viewFor(world);
  const { checkout, store } = view;
  const { git, head, branch } = checkout;
  const orderOf = ({ step, isBefore }: NamedStep): number =>
    step.kind !== "turn" ? step.order : isBefore ? step.prompt.order : (step.end?.order ?? 0);
  const newestFirst = (left: NamedStep, right: NamedStep): number => orderOf(right) - orderOf(left);
  const all = view.threads.flatMap(snapshotsOf).sort(newestFirst);
  const here = all.filter(({ step }) => !step.teammate && (step.worktree === store.root || step.branch === branch));
  // Of the steps that share a snapshot, the first made it.
  const firsts = [...new Map(here.map((each) => [each.snapshot, each])).values()].sort(newestFirst);
  const distinct = firsts.flatMap((each) => {
    const snapshot = readSnapshot(store, each.snapshot);
    return snapshot ? { ...each, snapshot } : [];
  });

  const now = filesByPath(captureHere(view).snapshot);
  const [inHead, committed] = [readEntries(git, head), committedSince(git, NO_COMMIT, head)];
  const lacks = ({ path, version, base }: SnapshotFile): boolean =>
    ![base, now.get(path)?.version ?? inHead.get(path)?.id ?? DELETED, ...(committed.get(path) ?? [])].includes(
      version,
    );
  const lostWith = (commit: string): string[] => {
    const changes = [...(diffCommits(git, mergeBase(git, commit, head) ?? NO_COMMIT, commit) ?? [])];
    const files = changes.map(([path, { before, after }]) => ({ path, base: before, version: after }));
    const lost = files.filter((file) => file.version !== DELETED && lacks(file)).map(pathOf);
    // A rebase gives the same work other content.
    return lost.length === 0 || judgeAtTip(checkout, { head: commit, files: [] }, head).work === "present" ? [] : lost;
  };
  const heads = droppedCommits(git, [...new Set(distinct.map(({ snapshot }) => snapshot.head))]);
  const dropped = new Map(heads.map((commit) => [commit, lostWith(commit)]));
  return distinct.flatMap((chosen): ListedSnapshot | [] => {
    const { thread, step, isBefore, snapshot } = chosen;
    const own = snapshot.files.flatMap((file) => (isKept(file) && lacks(file) ? file.path : []));
    const inCommit = dropped.get(snapshot.head)?.filter((path) => !snapshot.files.some((file) => file.path === path));
    const files = [...own, ...(inCommit ?? [])].sort();
    if (files.length === 0 && (snapshot.commits === undefined || hasCommit(git, snapshot.head))) return [];
    return {
      id: idOf(chosen),
      thread: thread.id,
      branch: step.branch,
      taken_at: takenAt(chosen),
      kind: step.kind !== "turn" ? "note" : isBefore ? "before_turn" : "after_turn",
      agent: isHost(step.agent) ? step.agent : null,
      files,
    };
  });
}

function snapshotLine({ id, taken_at, kind, agent, files }: ListedSnapshot, now: number): string {
  const when = { note: "with a note", before_turn: "before a turn", after_turn: "after a turn" }[kind];
  const whose = isHost(agent) ? ` ${kind === "note" ? "by" : "of"} ${HOST_TITLES[agent]}` : "";
  const age = describeAge(Date.parse(taken_at), now).padStart(7);
  return safeLine(`${id}  ${age}  ${when}${whose}: ${firstNames(files, 8) || "commits"}`);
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
    const text = asLines(snapshots.map((each) => snapshotLine(each, world.now())));
    const remark = text
      ? "`majordomus restore ID [PATH...]` puts one back"
      : "no snapshot holds anything that the worktree lacks";
    return { json: { snapshots }, text, remarks: [remark] };
  }
  const restored = await restore(world, { id, paths, thread: flags.text("thread"), dryRun: flags.has("dry-run") });
  const lines = restoredLines(restored);
  const { snapshot, branch, taken_at: at } = restored;
  const source = at ? `snapshot ${snapshot ?? ""} of ${branch}, taken ${describeAge(Date.parse(at), world.now())}` : "";
  const why = source ? ` from ${source}` : `: the last work on ${branch} has ended`;
  const ending = lines[0]
    ? `From ${source}.`
    : `Nothing to restore${why}. \`majordomus restore --list\` names older snapshots.`;
  return { json: restored, text: asLines([...lines, ending].map(safeLine)), isCommitted: !restored.dry_run };
}
