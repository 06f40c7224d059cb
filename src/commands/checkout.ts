// `continue --checkout`: arriving at work that was left on another machine or branch. It is `sync`, `git switch` and `restore`.
import { Failure } from "../base/failure";
import { firstLines, shellQuote } from "../base/text";
import { MINUTE } from "../base/time";
import { DETACHED, NO_COMMIT } from "../base/tree-state";
import type { World } from "../base/world";
import { capture } from "../code/capture";
import { isKept, readSnapshot, versionKey, type Snapshot, type SnapshotFile } from "../code/snapshot";
import { readBranchTips } from "../git/branches";
import { isBranchName } from "../git/checkout";
import { mergeBase } from "../git/commits";
import { askGit, fetchingGit, splitLines, tryGit, type GitResult } from "../git/run";
import { withFurtherSettings, withoutHooks } from "../git/settings";
import { hasCommit, locateCommits, unpackObjects } from "../git/snapshot-commits";
import { batchSshCommand, runUnattended } from "../git/transport";
import { listWorktrees } from "../git/worktrees";
import { readObject } from "../store/objects";
import { loadPolicyOrDefaults, readKeeps } from "../store/policy-file";
import { openWorkspace } from "../store/workspace";
import { prepareSync, QUIET_ACCESS, type RemoteAccess } from "../sync/open-remote";
import { syncOwn, syncTeam, type SyncOptions } from "../sync/sync";
import { remark } from "../system/process";
import { identifyCaller } from "../work/caller";
import { isOnlyCallers } from "../work/choose";
import { newestSnapshot, type StepSnapshot } from "../work/notes";
import { findStep, readWorkAsStored, type Work } from "../work/read";
import { readSeenWork, workKnowing } from "../work/story";
import { isOpen, shortId, type Thread } from "../work/thread";
import { readWholeView, type View } from "../work/view";
import { restoreChosen, restoredLines } from "./restore";

/** Puts the thread's branch and files in this worktree, or changes nothing. Returns its ID, if there is one to go to. */
export async function checkOutThread(world: World, reference: string | undefined): Promise<string | undefined> {
  const options: SyncOptions = {
    ...QUIET_ACCESS,
    remote: undefined,
    cwd: world.cwd,
    isBackground: false,
    onlyReceives: true,
  };
  const access = await unlessFailing(world, () => prepareSync(world, options, true));
  const received = access && (await unlessFailing(world, () => syncOwn(access, options)));
  for (const { message } of received?.failures ?? []) world.warn(message);
  let view = await readEverything(world);
  // A teammate may have given the ID.
  if (reference !== undefined && received && !isKnown(view, reference)) {
    await unlessFailing(world, () => syncTeam(world, options));
    view = await readEverything(world);
  }
  const thread =
    reference === undefined ? newestToTake(view) : findStep(workKnowing(view, reference, {}), reference).thread;
  if (!thread) return undefined;

  const code = newestSnapshot(view, thread);
  const isHere = view.here.includes(thread) && code?.snapshot.isReceived !== true;
  const needsSwitch = thread.branch !== view.checkout.branch && !isHere;
  const isLacking = code ? !hasCommit(view.checkout.git, code.snapshot.head) : needsSwitch;
  if (access && received && isLacking) await fetchBranches(access);
  const goBack = needsSwitch ? switchTo(view, thread, code?.snapshot) : undefined;
  try {
    const work = readWorkAsStored(openWorkspace(world));
    if (code?.snapshot.isReceived) refuseDiverged(work, thread.branch, code.snapshot);
    const asked = { isNamed: reference !== undefined, paths: [], dryRun: false };
    const restored = code
      ? restoredLines(restoreChosen(work, { thread, ...code }, asked, newerHere(work, thread, code)))
      : [];
    warnOfFork(work, thread, code);
    for (const line of [...(goBack ? [`switched to ${thread.branch}`] : []), ...firstLines(restored)]) remark(line);
  } catch (error) {
    // After a failure in mid-write the branch stays out, so that running this again completes it.
    if (error instanceof Failure && error.code !== "system") goBack?.();
    throw error;
  }
  return thread.newest.id;
}

/** When both machines went on, the other's snapshot still has the old version of a file that only this one changed. */
function newerHere(work: Work, { turns }: Thread, { step, snapshot }: StepSnapshot): string[] {
  if (!snapshot.isReceived || step.kind !== "turn") return [];
  const { versions } = capture(work);
  const own = turns.filter(({ worktree }) => worktree === work.store.root);
  const before = own.map(({ prompt }) => new Set(readSnapshot(work.store, prompt.snapshot)?.files.map(versionKey)));
  const isOlder = (file: SnapshotFile): boolean => {
    const last = turns.findLast(({ files }) => files.has(file.path));
    if (last?.worktree !== work.store.root || last.files.get(file.path) !== versions.get(file.path)) return false;
    return own.some(({ prompt }, index) => prompt.order <= last.prompt.order && before[index]?.has(versionKey(file)));
  };
  return snapshot.files.filter(isOlder).map(({ path }) => path);
}

/** The newest snapshot is this machine's, and lacks files that the other machine was the last to change. */
function warnOfFork(work: Work, { turns }: Thread, newest: StepSnapshot | undefined): void {
  const theirs = turns.findLast(({ worktree, snapshot }) => worktree === undefined && snapshot !== undefined);
  if (!theirs || !newest || newest.snapshot.isReceived) return;
  const received = readSnapshot(work.store, theirs.snapshot);
  if (received?.head !== newest.snapshot.head) return;
  const had = turns.flatMap(
    ({ worktree, prompt }) => (worktree && readSnapshot(work.store, prompt.snapshot)?.files) || [],
  );
  const known = new Set([...had, ...newest.snapshot.files].map(versionKey));
  const isTheirs = ({ path }: SnapshotFile): boolean => {
    const last = turns.findLast(({ files }) => files.has(path));
    return last !== undefined && last.worktree === undefined;
  };
  const files = received.files.filter((file) => isKept(file) && isTheirs(file));
  const paths = files.flatMap((file) => (known.has(versionKey(file)) ? [] : shellQuote(file.path)));
  if (paths.length > 0) {
    const command = `majordomus restore ${shortId(theirs)} -- ${paths.join(" ")}`;
    work.world.warn(
      `both machines went on with this work; for the other's changes, run in the worktree's root: ${command}`,
    );
  }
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
  const workspace = openWorkspace(world);
  const caller = identifyCaller(workspace);
  const { work } = await readSeenWork(workspace, await readKeeps(workspace), caller);
  return { ...readWholeView(work, await loadPolicyOrDefaults(workspace.store)), caller };
}

function isKnown(work: Work, reference: string): boolean {
  try {
    return Boolean(findStep(work, reference));
  } catch {
    return false;
  }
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
  const { env } = withFurtherSettings(fetchingGit(checkout.git, world.env), withoutHooks(checkout.git));
  const git = {
    cwd: checkout.root,
    env: { ...env, GIT_SSH_COMMAND: batchSshCommand(world.env, settings) ?? env.GIT_SSH_COMMAND },
  };
  const args = ["fetch", "--progress", "--no-prune", "--no-recurse-submodules", "--no-auto-gc", "--", remote.name];
  await runUnattended(git, args, { timeoutMs: 2 * MINUTE, onProgress: () => undefined });
}

/** Returns the way back. A new branch begins at a commit that was here before, and `restore` takes it from there. */
function switchTo(
  { world, checkout, store }: Work,
  { branch, newest }: Thread,
  snapshot: Snapshot | undefined,
): () => void {
  const git = withFurtherSettings(fetchingGit(checkout.git, world.env), withoutHooks(checkout.git));
  const refusal = (why: string, hint: string, causes: string[] = []): Failure =>
    new Failure("restore_conflict", `${why}; nothing was changed`, { hint, causes });
  const out = listWorktrees(git).find((worktree) => worktree.branch === branch && branch !== DETACHED);
  if (out) throw refusal(`${branch} is checked out in ${out.root}`, "run this there");
  if (checkout.branch === DETACHED && !askGit(git, ["for-each-ref", "--count=1", "--contains", checkout.head])) {
    throw refusal("no branch has the commit that is checked out", "keep it with `git branch NAME`, and run this again");
  }
  takeCommits({ checkout, store }, snapshot);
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
  const goTo = (...target: string[]): GitResult =>
    tryGit(git, ["switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules", ...target]);
  const { status, stderr } = isNew
    ? goTo("--no-track", "--create", branch, start ?? "")
    : branch === DETACHED
      ? goTo("--detach", head ?? "")
      : goTo(branch);
  if (status !== 0)
    throw refusal(
      `git cannot switch to ${branch}`,
      "commit or stash what is in the way, and run this again",
      firstLines(splitLines(stderr)),
    );
  if (isNew && pushed !== undefined) tryGit(git, ["branch", "--quiet", `--set-upstream-to=origin/${branch}`]);
  return () => {
    const back = checkout.branch === DETACHED ? goTo("--detach", checkout.head) : goTo(checkout.branch);
    if (back.status !== 0) world.warn(`git could not switch back to ${checkout.branch}`);
    else if (isNew) tryGit(git, ["branch", "--quiet", "-D", branch]);
  };
}

/** No ref leads to them yet, so this changes nothing that the user sees. */
function takeCommits(
  { checkout: { git }, store }: Pick<Work, "checkout" | "store">,
  snapshot: Snapshot | undefined,
): void {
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
