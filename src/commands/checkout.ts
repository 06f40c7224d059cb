// `continue --checkout`: arriving at work that was left on another machine or branch. It is `sync`, `git switch` and `restore`.
import { Failure, orElse } from "../base/failure";
import { firstLines } from "../base/text";
import { DETACHED, NO_COMMIT } from "../base/tree-state";
import type { World } from "../base/world";
import { capture } from "../code/capture";
import { filesByPath, isKept, pathOf, readSnapshot, type Snapshot, type SnapshotFile } from "../code/snapshot";
import { readBranchTips } from "../git/branches";
import { isBranchName } from "../git/checkout";
import { mergeBase } from "../git/commits";
import { askGit, fetchingGit, splitLines, tryGit, type Git, type GitResult } from "../git/run";
import { withFurtherSettings, withoutHooks } from "../git/settings";
import { hasCommit, locateCommits, unpackObjects } from "../git/snapshot-commits";
import { runUnattended, TRANSFER_TIMEOUT_MS, withBatchSsh } from "../git/transport";
import { listWorktrees } from "../git/worktrees";
import { readObject } from "../store/objects";
import { openWorkspace } from "../store/workspace";
import { prepareSync, type RemoteAccess } from "../sync/open-remote";
import { syncOwn, syncTeam } from "../sync/sync";
import { replacedBy, versionsHad } from "../sync/versions";
import { remark } from "../system/process";
import { openWork } from "../work/caller";
import { isOnlyCallers } from "../work/choose";
import { withTurnsSeen, withTranscriptOf } from "../work/continue";
import { newestSnapshot, type StepSnapshot } from "../work/notes";
import { findStep, readWorkAsStored, type Work } from "../work/read";
import { isOpen, shortId, type Thread } from "../work/thread";
import { readWholeView, type View } from "../work/view";
import { restoreChosen, restoredLines } from "./restore";

/** Puts the thread's branch and files in this worktree, or changes nothing. Returns its ID, if there is one to go to. */
export async function checkOutThread(world: World, reference: string | undefined): Promise<string | undefined> {
  const options = { cwd: world.cwd, onlyReceives: true };
  const access = await unlessFailing(world, () => prepareSync(world, options, true));
  const received = access && (await unlessFailing(world, () => syncOwn(access)));
  for (const { message } of received?.failures ?? []) world.warn(message);
  let view = await readEverything(world);
  // A teammate may have given the ID.
  if (reference !== undefined && received && !orElse(undefined, () => findStep(view, reference))) {
    await unlessFailing(world, () => syncTeam(prepareSync(world, options, false)));
    view = await readEverything(world);
  }
  const thread =
    reference === undefined ? newestToTake(view) : findStep(withTranscriptOf(view, reference), reference).thread;
  if (!thread) return undefined;

  const code = newestSnapshot(view, thread);
  const isHere = view.here.includes(thread) && code?.snapshot.isReceived !== true;
  const needsSwitch = thread.branch !== view.checkout.branch && !isHere;
  const isLacking = code ? !hasCommit(view.checkout.git, code.snapshot.head) : needsSwitch;
  if (access && received && isLacking) await fetchBranches(access);
  const goBack = needsSwitch ? switchTo(view, thread, code?.snapshot) : undefined;
  try {
    const work = readWorkAsStored(openWorkspace(world));
    const restored = code ? restoreThread(work, thread, code, reference !== undefined) : [];
    for (const line of [...(goBack ? [`switched to ${thread.branch}`] : []), ...firstLines(restored)]) remark(line);
  } catch (error) {
    // After a failure in mid-write the branch stays out, so that running this again completes it.
    if (error instanceof Failure && error.code !== "system") goBack?.();
    throw error;
  }
  return thread.newest.id;
}

/** Restores the newest snapshot, and where both machines went on, the other's too. Returns what it did, in lines. */
function restoreThread(work: Work, thread: Thread, newest: StepSnapshot, isNamed: boolean): string[] {
  const had = versionsHad(work.store);
  const local = capture(work).snapshot;
  const lying = filesByPath(local);
  const restore = ({ step, snapshot }: StepSnapshot, isOlder: (file: SnapshotFile) => boolean): string[] => {
    const chosen = { thread, step, snapshot: { ...snapshot, files: snapshot.files.filter((file) => !isOlder(file)) } };
    const replaceable = snapshot.isReceived ? replacedBy(work.store, snapshot, local.files) : undefined;
    return restoredLines(restoreChosen(work, chosen, { isNamed, paths: [], dryRun: false }, replaceable));
  };
  const theirs = newest.snapshot.isReceived ? newest : passedOver(work, thread, newest.snapshot);
  // A file that lies here as it came from the other machine is newer than this one's own snapshot.
  const arrived = new Set(local.files.filter(had).map(pathOf));
  if (!theirs) return restore(newest, ({ path }) => arrived.has(path));

  refuseDiverged(work, thread.branch, theirs.snapshot);
  const replaced = replacedBy(work.store, theirs.snapshot, local.files).map(pathOf);
  // The other machine still has the old version of a file that only this one has changed.
  const lines = restore(theirs, (file) => had(file) && lying.has(file.path) && !replaced.includes(file.path));
  const listed = filesByPath(theirs.snapshot);
  return theirs === newest ? lines : [...lines, ...restore(newest, ({ path }) => lying.has(path) || listed.has(path))];
}

/** The other machine's last snapshot, if this one went on from the same commit without taking its changes. */
function passedOver({ store }: Work, { steps }: Thread, { head }: Snapshot): StepSnapshot | undefined {
  const had = versionsHad(store);
  const step = steps.findLast(({ worktree, snapshot }) => worktree === undefined && snapshot !== undefined);
  const snapshot = readSnapshot(store, step?.snapshot);
  return step && snapshot?.head === head && !snapshot.files.filter(isKept).every(had) ? { step, snapshot } : undefined;
}

/** What is here already may well be the work that is meant. */
async function unlessFailing<T>(world: World, act: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await act();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // A repository with no remote has nothing to receive.
    if (error.code !== "not_found") world.warn(`nothing was received, so newer work may be missing: ${error.message}`);
    return undefined;
  }
}

async function readEverything(world: World): Promise<View> {
  const { work } = withTurnsSeen(await openWork(world));
  return { ...readWholeView(work), caller: work.caller };
}

/** The user's newest open thread of any branch. One that another machine has settled may still have commits to bring. */
function newestToTake(view: View): Thread | undefined {
  const hasCommitsToBring = (thread: Thread): boolean => {
    const { snapshot } = (thread.status === "settled" && newestSnapshot(view, thread)) || {};
    return snapshot?.isReceived === true && !hasCommit(view.checkout.git, snapshot.head);
  };
  return view.threads.find(
    (thread) => !thread.teammate && !isOnlyCallers(view, thread) && (isOpen(thread) || hasCommitsToBring(thread)),
  );
}

/** A snapshot brings only the commits that its remote lacks. If this fails, `restore` says what is missing. */
async function fetchBranches({ world, checkout, settings, remote }: RemoteAccess): Promise<void> {
  const git = { cwd: checkout.root, env: withBatchSsh(hooklessGit({ world, checkout }).env, settings) };
  const args = ["fetch", "--progress", "--no-prune", "--no-recurse-submodules", "--no-auto-gc", "--", remote.name];
  await runUnattended(git, args, TRANSFER_TIMEOUT_MS);
}

/** The user's hooks often run the worktree's scripts, which may have just come from elsewhere. */
function hooklessGit({ world, checkout: { git } }: Pick<Work, "world" | "checkout">): Git {
  return withFurtherSettings(fetchingGit(git, world.env), withoutHooks(git));
}

/** Returns the way back. A new branch begins at a commit that was here before, and `restore` takes it from there. */
function switchTo(work: Work, { branch, newest }: Thread, snapshot: Snapshot | undefined): () => void {
  const { world, checkout } = work;
  const git = hooklessGit(work);
  const refusal = (why: string, hint: string, causes: string[] = []): Failure =>
    new Failure("restore_conflict", `${why}; nothing was changed`, { hint, causes });
  const out = listWorktrees(git).find((worktree) => worktree.branch === branch && branch !== DETACHED);
  if (out) throw refusal(`${branch} is checked out in ${out.root}`, "run this there");
  if (checkout.branch === DETACHED && !askGit(git, ["for-each-ref", "--count=1", "--contains", checkout.head])) {
    throw refusal("no branch has the commit that is checked out", "keep it with `git branch NAME`, and run this again");
  }
  takeCommits(work, snapshot);
  const { local, remote } = readBranchTips(git);
  const [pushed, head] = [remote.get(branch), snapshot?.head === NO_COMMIT ? undefined : snapshot?.head];
  const isPushedFurther =
    pushed !== undefined && (head === undefined || (pushed !== head && mergeBase(git, pushed, head) === head));
  const start = isPushedFurther
    ? pushed
    : head && ((checkout.head !== NO_COMMIT && mergeBase(git, checkout.head, head)) || head);
  const isNew = branch !== DETACHED && !local.has(branch);
  if ((isNew || branch === DETACHED) && !(start && hasCommit(git, start) && isBranchName(branch))) {
    throw new Failure("not_found", `this clone has neither the branch nor the commits of ${shortId(newest)}`, {
      hint: "run `majordomus sync --code` or `git push` on the machine that it is from",
    });
  }
  const goTo = (target: string[]): GitResult =>
    tryGit(git, ["switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules", ...target]);
  const target = (name: string, commit = ""): string[] => (name === DETACHED ? ["--detach", commit] : [name]);
  const { status, stderr } = goTo(isNew ? ["--no-track", "--create", branch, start ?? ""] : target(branch, head));
  const hint = "commit or stash what is in the way, and run this again";
  if (status !== 0) throw refusal(`git cannot switch to ${branch}`, hint, firstLines(splitLines(stderr)));
  if (isNew && pushed !== undefined) tryGit(git, ["branch", "--quiet", `--set-upstream-to=origin/${branch}`]);
  return () => {
    const back = goTo(target(checkout.branch, checkout.head));
    if (back.status !== 0) world.warn(`git could not switch back to ${checkout.branch}`);
    else if (isNew) tryGit(git, ["branch", "--quiet", "-D", branch]);
  };
}

/** No ref leads to them yet, so this changes nothing that the user sees. */
function takeCommits({ checkout: { git }, store }: Work, snapshot: Snapshot | undefined): void {
  const pack = snapshot?.commits !== undefined && !hasCommit(git, snapshot.head) && readObject(store, snapshot.commits);
  if (pack) unpackObjects(git, pack);
}

/** The files alone, on a branch that lacks their commits, would be half of the work. */
function refuseDiverged(work: Work, branch: string, snapshot: Snapshot): void {
  takeCommits(work, snapshot);
  if (locateCommits(work.checkout.git, work.checkout, { head: snapshot.head, branch }).kind !== "elsewhere") return;
  const head = snapshot.head.slice(0, 12);
  throw new Failure("restore_conflict", `${branch} cannot be fast-forwarded to the work; nothing was changed`, {
    hint: `on ${branch}, run \`git merge ${head}\` or \`git rebase ${head}\`, then this again`,
  });
}
