// `restore`: which of the threads' snapshots it takes, and which it lists.
import { HOST_TITLES, isHost, type Host } from "../base/conversation";
import { Failure } from "../base/failure";
import { counted, firstNames, safeLine } from "../base/text";
import { describeAge, isoSeconds } from "../base/time";
import { DELETED, NO_COMMIT } from "../base/tree-state";
import type { World } from "../base/world";
import { capture } from "../code/capture";
import { judgeAtTip } from "../code/drift";
import { damagedSnapshot, type RestoreRequest } from "../code/restore/plan";
import { restoreSnapshot, type RestoredFiles } from "../code/restore/restore";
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
import { outsideConeTest } from "../git/checkout";
import { droppedCommits, mergeBase, versionsSince } from "../git/commits";
import { hasCommit } from "../git/snapshot-commits";
import { diffCommits, readEntries } from "../git/trees";
import { nextOrder } from "../store/journal";
import { hasObject } from "../store/objects";
import { pathFromRoot } from "../store/workspace";
import { rememberTravelled, replacedBy, versionMark } from "../sync/versions";
import { asLines } from "../system/process";
import { openWork } from "../work/caller";
import { newestSnapshot } from "../work/notes";
import { findStep, type NamedStep, type Work } from "../work/read";
import { hasChanged, hasNoteOrChange, idBefore, isUnfinished, shortId, type Step, type Thread } from "../work/thread";
import { captureHere, readView, type View } from "../work/view";
import type { Invocation, Outcome } from "./command";

export interface Restored extends RestoredFiles {
  /** Null when the branch's last thread has none to put back. */
  snapshot: string | null;
  record: string | null;
  branch: string;
  taken_at: string | null;
  dry_run: boolean;
}

interface ListedSnapshot {
  id: string;
  thread: string;
  branch: string;
  taken_at: string;
  kind: keyof typeof TAKEN;
  agent: Host | null;
  /** What it holds that the worktree lacks. */
  files: string[];
}

/** A step's snapshot, or the one before it. */
type Chosen = NamedStep & { snapshot: Snapshot };

const TAKEN = { note: "with a note", before_turn: "before a turn", after_turn: "after a turn" };
const SEE_LIST = "`majordomus restore --list` names the snapshots that there are, and their files";

export async function run({ world, flags, operands: [id, ...paths] }: Invocation): Promise<Outcome> {
  const thread = flags.text("thread");
  if (id !== undefined && (thread !== undefined || flags.has("list")))
    throw new Failure("usage", "restore takes no ID with --thread or --list", { hint: "choose one of the two" });
  const ageOf = (time: string): string => describeAge(Date.parse(time), world.now());
  if (flags.has("list")) {
    const snapshots = await listSnapshots(world);
    const lines = snapshots.map(({ id, taken_at, kind, agent, files }) => {
      const whose = agent ? ` ${kind === "note" ? "by" : "of"} ${HOST_TITLES[agent]}` : "";
      return `${id}  ${ageOf(taken_at).padStart(7)}  ${TAKEN[kind]}${whose}: ${firstNames(files, 8) || "commits"}`;
    });
    const remark = lines[0]
      ? "`majordomus restore ID [PATH...]` puts one back"
      : "no snapshot of this branch or worktree holds anything that is missing here";
    return { json: { snapshots }, text: asLines(lines.map(safeLine)), remarks: [remark] };
  }
  const restored = await restore(world, { id, thread, paths, dryRun: flags.has("dry-run") });
  const lines = restoredLines(restored);
  const { snapshot, branch, taken_at } = restored;
  const source = taken_at && `snapshot ${snapshot} of ${branch}, taken ${ageOf(taken_at)}`;
  const nothing = `Nothing to restore${source ? ` from ${source}` : `: the last work on ${branch} has ended`}.`;
  lines.push(lines[0] ? `From ${source}.` : `${nothing} \`majordomus restore --list\` names older snapshots.`);
  return { json: restored, text: asLines(lines.map(safeLine)), isCommitted: !restored.dry_run };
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

export async function restore(
  world: World,
  { id, thread, paths = [], dryRun = false }: { id?: string; thread?: string; paths?: string[]; dryRun?: boolean },
): Promise<Restored> {
  const view = readView(await openWork(world));
  const reference = id ?? thread;
  const named = reference === undefined ? lastThread(view) : findStep(view, reference);
  const nothing = { snapshot: null, record: null, branch: view.branch, taken_at: null, dry_run: dryRun };
  if (!named) return { ...nothing, fast_forward: null, written: [], deleted: [], left_out: [] };
  const asked = { isNamed: reference !== undefined, paths: paths.map((path) => pathFromRoot(view, path)), dryRun };
  return restoreChosen(view, chooseSnapshot(view, named, id !== undefined), asked);
}

/** Puts back a thread's snapshot, which need not be of the branch that is out. With `replaceable`, no other local change may go. */
export function restoreChosen(
  work: Work,
  chosen: Chosen,
  asked: Pick<RestoreRequest, "isNamed" | "paths" | "dryRun">,
  replaceable?: readonly SnapshotFile[],
): Restored {
  const { thread, step } = chosen;
  const { store, world } = work;
  const snapshot = asked.paths.length > 0 ? partOf(work, chosen, asked.paths) : chosen.snapshot;
  const replaced =
    replaceable ?? (snapshot.replaces?.length ? replacedBy(store, snapshot, capture(work).snapshot.files) : []);
  const sides = replaceable ? [] : sidesOf(thread);
  const ofThread = sides.flatMap((each) => readSnapshot(store, sideOf(each).snapshot)?.files ?? []);
  const held = new Set([...ofThread, ...replaced].map(({ path, version, object = version }) => `${object} ${path}`));
  const listed = filesByPath(snapshot);
  const superseded = asked.paths.length > 0 ? [] : replaced.map(pathOf).filter((path) => !listed.has(path));
  const [id, { branch }] = [idOf(chosen), step];
  const restored = restoreSnapshot({ ...work, ...asked, id, snapshot, branch, held, superseded });
  if (snapshot.isReceived && !asked.dryRun) {
    const isOutside = outsideConeTest(work.checkout);
    const marks = snapshot.files.filter((file) => isKept(file) && !isOutside(file.path)).map(versionMark);
    const [source, order] = [sideOf(chosen).snapshot, nextOrder(store, world.now())];
    rememberTravelled(store, [{ snapshot: source, thread: thread.id, worktree: store.root, order, marks }]);
  }
  return {
    snapshot: id,
    record: step.kind === "note" ? step.id : null,
    branch,
    taken_at: isoSeconds(sideOf(chosen).at),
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
  const committed = others[0] && hasCommit(git, snapshot.head) ? readEntries(git, snapshot.head, ...others) : undefined;
  const absent = others.filter((path) => !committed?.has(path) || mayHide(snapshot, path, true));
  if (absent.length === 0) return { ...snapshot, files: [...new Set(paths.flatMap(filesAt))], unlisted: undefined };
  const message = `snapshot ${idOf(chosen)} has nothing to put back at ${absent.join(", ")}`;
  throw new Failure("not_found", message, { hint: SEE_LIST });
}

/** The thread's steps that have a snapshot. A turn is there twice, for its two sides. */
function sidesOf(thread: Thread): NamedStep[] {
  const sides = thread.steps.flatMap((step) => [true, false].map((isBefore) => ({ thread, step, isBefore })));
  return sides.filter((each) => (each.step.kind === "turn" || !each.isBefore) && sideOf(each).snapshot);
}

/** The record or the event that the snapshot was taken with. */
function sideOf({ step, isBefore }: NamedStep): { at: number; order: number; snapshot?: string } {
  if (step.kind !== "turn") return step;
  return isBefore ? step.prompt : (step.end ?? step);
}

function idOf({ step, isBefore }: NamedStep): string {
  return step.kind === "turn" && isBefore ? idBefore(step) : shortId(step);
}

/** With `isExact` that of the step, else its thread's newest. A running turn has none yet, and a closing record never. */
function chooseSnapshot(view: View, named: NamedStep, isExact: boolean): Chosen {
  const { thread, step, isBefore } = named;
  const isOwn = isExact && (step.kind === "turn" ? isBefore || step.end : step.kind === "note");
  const newest = isOwn ? undefined : newestSnapshot(view, thread);
  const side = isOwn ? named : { thread, step: newest?.step ?? thread.notes.at(-1) ?? thread.newest };
  const stored = sideOf(side).snapshot;
  const snapshot = isOwn ? readSnapshot(view.store, stored) : newest?.snapshot;
  if (snapshot?.files.every(({ leftOut }) => leftOut !== NO_CODE)) return { ...side, snapshot };
  if (!snapshot && stored !== undefined && hasObject(view.store, stored)) throw damagedSnapshot(idOf(side));
  const hint = side.step.worktree
    ? `it has expired, or keep_code is false; ${SEE_LIST}`
    : "run `majordomus sync --code` on the machine that it is from";
  throw new Failure("not_found", `${idOf(side)} has no snapshot here`, { hint });
}

/** The last thread here that changed files, unless it has ended. Looking further back would bring back what was dropped on purpose. */
function lastThread(view: View): NamedStep | undefined {
  const isOwn = (thread: Thread): boolean => !thread.teammate && !thread.isEarlier && hasNoteOrChange(thread);
  const own = view.here.filter(isOwn);
  // A teammate's work, or another branch's, is the user's here once they have continued it.
  const last = own[0] ?? view.own.findLast(isOwn);
  if (!last) {
    const others = view.threads.filter((each) => isUnfinished(each) && hasNoteOrChange(each) && sidesOf(each)[0]);
    throw new Failure("not_found", `there is no snapshot of your work on ${view.branch}`, {
      causes: others.slice(0, 10).map(({ newest, branch }) => `${shortId(newest)} is of ${branch}`),
      hint: others[0] ? "`majordomus continue --checkout ID` goes to one of these, and restores it" : SEE_LIST,
    });
  }
  // A thread of notes alone has changed nothing while the worktree was clean and HEAD stayed where it was.
  const headOf = (thread: Thread): string | undefined => newestSnapshot(view, thread)?.snapshot.head;
  const isClean = ({ snapshot }: Step): boolean => readSnapshot(view.store, snapshot)?.files.length === 0;
  const changed = own.find((thread) => hasChanged(thread) || !thread.notes.every(isClean));
  const thread = changed && headOf(changed) !== undefined && headOf(changed) === headOf(last) ? changed : last;
  return thread.status === "finished" || thread.status === "merged" ? undefined : { thread, step: thread.newest };
}

/** The snapshots of this worktree or this branch that hold something which the worktree lacks, newest first. */
export async function listSnapshots(world: World): Promise<ListedSnapshot[]> {
  const view = readView(await openWork(world));
  const { checkout, store } = view;
  const { git, head, branch } = checkout;
  const isHere = ({ step }: NamedStep): boolean =>
    !step.teammate && (step.worktree === store.root || step.branch === branch);
  const sides = view.threads.flatMap(sidesOf).filter(isHere);
  // Of the steps that share a snapshot, the first made it.
  const firsts = new Map<string | undefined, Chosen>();
  for (const side of sides.sort((left, right) => sideOf(left).order - sideOf(right).order)) {
    const stored = sideOf(side).snapshot;
    const snapshot = firsts.has(stored) ? undefined : readSnapshot(store, stored);
    if (snapshot) firsts.set(stored, { ...side, snapshot });
  }

  const now = filesByPath(captureHere(view).snapshot);
  const [inHead, committed] = [readEntries(git, head), versionsSince(git, NO_COMMIT, head)];
  const versionNow = (path: string): string => now.get(path)?.version ?? inHead.get(path)?.id ?? DELETED;
  const lacks = (path: string, base: string, version: string): boolean =>
    ![base, versionNow(path), ...(committed.get(path) ?? [])].includes(version);
  const lostWith = (commit: string): string[] => {
    const changes = [...(diffCommits(git, mergeBase(git, commit, head) ?? NO_COMMIT, commit)?.values() ?? [])];
    const lost = changes.filter(({ path, before, after }) => after !== DELETED && lacks(path, before, after));
    // A rebase gives the same work other content.
    const isLost = lost.length > 0 && judgeAtTip(checkout, { head: commit, files: [] }, head).work !== "present";
    return isLost ? lost.map(pathOf) : [];
  };
  const heads = droppedCommits(git, [...new Set([...firsts.values()].map(({ snapshot }) => snapshot.head))]);
  const dropped = new Map(heads.map((commit) => [commit, lostWith(commit)]));
  return [...firsts.values()].reverse().flatMap((chosen): ListedSnapshot | [] => {
    const { thread, step, isBefore, snapshot } = chosen;
    const own = snapshot.files.filter((file) => isKept(file) && lacks(file.path, file.base, file.version));
    const inCommit = dropped.get(snapshot.head)?.filter((path) => !snapshot.files.some((file) => file.path === path));
    const files = [...own.map(pathOf), ...(inCommit ?? [])].sort();
    if (files.length === 0 && (snapshot.commits === undefined || hasCommit(git, snapshot.head))) return [];
    return {
      id: idOf(chosen),
      thread: thread.id,
      branch: step.branch,
      taken_at: isoSeconds(sideOf(chosen).at),
      kind: step.kind === "turn" ? `${isBefore ? "before" : "after"}_turn` : "note",
      agent: isHost(step.agent) ? step.agent : null,
      files,
    };
  });
}
