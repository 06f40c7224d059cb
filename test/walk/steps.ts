// Ordinary things that people and agents do. Each returns false when it cannot be done now.
import { expect } from "vitest";
import { note } from "../support/sandbox";
import { WORKERS, type Branch, type Model, type Thread } from "./model";

/** Few, so that they are used again. */
const NAMES = ["fix", "topic", "feat/a", "feat-a"];

const freeName = (m: Model) => m.pick(NAMES.filter((name) => !m.branches.some((branch) => branch.name === name)));
const idleTopic = (m: Model) => m.pick(m.idle().filter((branch) => branch !== m.main));
const isClean = (m: Model) => m.lines("status", "--porcelain").length === 0;

function edit(m: Model) {
  const name = m.fresh("file");
  m.log.push(`echo ${name} > ${name}`);
  m.here.repo.write({ [name]: `${name}\n` });
}

function commit(m: Model) {
  edit(m);
  m.git("add", "-A");
  m.git("commit", "-qm", "work");
}

/** Untracked files come along, unless the other commit has them too. */
function switchTo(m: Model, branch: Branch, ...args: string[]) {
  m.git("switch", "-q", "--discard-changes", ...args);
  m.here.branch = branch;
}

function makeBranch(m: Model, name: string, flag: string) {
  const branch = { name, madeFrom: m.here.branch, madeIn: m.here };
  m.git("switch", "-q", flag, name);
  m.branches = [...m.branches.filter((other) => other.name !== name), branch];
  m.here.branch = branch;
}

function deleteBranch(m: Model, branch: Branch) {
  m.git("branch", "-D", branch.name);
  m.branches = m.branches.filter((other) => other !== branch);
}

/** Goes to the worktree that has main out, or switches to it. */
function toMain(m: Model) {
  const worktree = m.worktrees.find(({ branch }) => branch === m.main);
  if (!worktree) return switchTo(m, m.main, "main");
  m.here = worktree;
  m.log.push(`cd ${worktree.repo.root}`);
}

/** A topic branch that no worktree has out: the one that this worktree is on, which it leaves, or else any. */
function leaveTopic(m: Model) {
  const { branch } = m.here;
  if (branch === m.main || branch.isDetached) return idleTopic(m);
  if (m.idle().includes(m.main)) switchTo(m, m.main, "main");
  else switchTo(m, m.here.detached, "--detach", "main");
  return branch;
}

function rename(m: Model, isOldNameUsed: boolean) {
  const [branch, name] = [m.pick(m.branches.filter((each) => each !== m.main)), freeName(m)];
  if (!branch || !name) return false;
  const old = branch.name;
  m.git("branch", "-m", old, name);
  branch.name = name;
  if (isOldNameUsed) makeBranch(m, old, "-c");
}

function land(m: Model, how: string) {
  const branch = m.here.branch !== m.main && !m.here.branch.isDetached ? m.here.branch : idleTopic(m);
  if (!branch) return false;
  toMain(m);
  if (!isClean(m)) m.git("stash", "-qu");
  m.git("merge", "-q", "--no-edit", how, branch.name);
  if (!isClean(m)) m.git("commit", "-qm", "squashed");
}

function handOver(m: Model, how: "new" | "same objective" | "named" | "unsaid") {
  const worker = m.pick(WORKERS)!;
  const open = m.open();
  const meant = how === "new" || how === "unsaid" ? undefined : m.pick(open);
  if (!meant && how !== "new" && how !== "unsaid") return false;
  const objective = how === "same objective" ? meant!.newest.objective : m.fresh("objective");
  const next = m.fresh("next");
  const flags = { new: ["--new"], named: ["--thread", meant?.newest.id ?? ""] }[how as string] ?? [];
  const text = note(objective, "half done", next);
  m.log.push(`${worker}: majordomus handover ${flags.join(" ")}  # ${objective}, ${next}`);
  const written = m.as(worker, ["handover", ...flags], text);

  const joined = m.threads.find(({ id }) => id === written.thread);
  const own = m.here.own.get(worker);
  if (how !== "unsaid") expect(joined, "the thread that it joins").toBe(meant);
  else if (worker !== "person" && own && open.includes(own)) expect(joined, "a conversation's own").toBe(own);
  else if (worker !== "person" && m.here.branch === m.main && joined)
    expect(joined.workers, "on main only its own").toContain(worker);
  if (joined) expect(m.belongsHere(joined), "a note joins no other work").toBe(true);

  const [files, committed, inMain] = [m.files(), m.filesOf("HEAD"), m.filesOf("main")];
  const uncommitted = files.filter((file) => !committed.includes(file));
  const unmerged = committed.filter((file) => !inMain.includes(file));
  const newest = {
    id: written.id,
    head: m.lines("rev-parse", "HEAD")[0],
    text,
    objective,
    next,
    files,
    uncommitted,
    unmerged,
  };
  const thread: Thread = Object.assign(joined ?? {}, {
    id: written.thread,
    branch: m.here.branch,
    newest,
    isFinished: false,
    workers: [...(joined?.workers ?? []), worker],
  });
  if (!joined) m.threads.push(thread);
  m.notes.push(newest);
  m.here.own.set(worker, thread);
}

export const STEPS: Record<string, (m: Model) => unknown> = {
  edit,
  commit,
  "hand over new work": (m) => handOver(m, "new"),
  "hand over the same objective": (m) => handOver(m, "same objective"),
  "hand over to a named thread": (m) => handOver(m, "named"),
  "edit and hand over": (m) => (edit(m), handOver(m, "unsaid")),
  "commit and hand over": (m) => (commit(m), handOver(m, "unsaid")),
  continue: (m) => {
    const [worker, thread] = [m.pick(WORKERS)!, m.pick(m.open())];
    if (!thread) return false;
    m.log.push(`${worker}: majordomus continue ${thread.newest.id}`);
    expect(m.as(worker, ["continue", thread.newest.id]).id).toBe(thread.newest.id);
    thread.workers.push(worker);
    m.here.own.set(worker, thread);
  },
  done: (m) => {
    const worker = m.pick(WORKERS)!;
    const own = m.here.own.get(worker);
    if (m.here.branch.isDetached || (worker !== "person" && !m.open().includes(own!))) return false;
    m.log.push(`${worker}: majordomus done`);
    m.as(worker, ["done"]);
    for (const thread of m.threads)
      thread.isFinished ||= worker === "person" ? thread.branch === m.here.branch : thread === own;
  },
  branch: (m) => {
    const name = freeName(m);
    return name ? makeBranch(m, name, "-c") : false;
  },
  "begin work on a branch": (m) => {
    const name = freeName(m);
    if (!name) return false;
    makeBranch(m, name, "-c");
    commit(m);
    handOver(m, "new");
  },
  switch: (m) => {
    const branch = m.pick(m.idle());
    return branch ? switchTo(m, branch, branch.name) : false;
  },
  detach: (m) => switchTo(m, m.here.detached, "--detach", m.pick(m.branches)!.name),
  rename: (m) => rename(m, false),
  "rename, and use the old name": (m) => rename(m, true),
  delete: (m) => {
    const branch = idleTopic(m);
    return branch ? deleteBranch(m, branch) : false;
  },
  "delete and remake": (m) => {
    const branch = leaveTopic(m);
    if (!branch) return false;
    deleteBranch(m, branch);
    makeBranch(m, branch.name, "-c");
  },
  "switch -C": (m) => {
    const branch = leaveTopic(m);
    // Onto its own tip it is a plain switch, of which git keeps no other trace.
    if (!branch || new Set(m.lines("rev-parse", "HEAD", branch.name)).size === 1) return false;
    makeBranch(m, branch.name, "-C");
  },
  merge: (m) => land(m, m.pick(["--ff", "--no-ff"])!),
  squash: (m) => land(m, "--squash"),
  rebase: (m) => (m.here.branch !== m.main && isClean(m) ? m.git("rebase", "-q", "main") : false),
  stash: (m) => (isClean(m) ? false : m.git("stash", "-qu")),
  "stash pop": (m) => {
    if (m.lines("stash", "list").length === 0) return false;
    const present = m.files();
    return m.filesOf("stash^3").some((file) => present.includes(file)) ? false : m.git("stash", "pop", "-q");
  },
  gc: (m) => m.git("gc", "-q", "--prune=now"),
  clean: (m) => m.git("clean", "-qxdf"),
  "clean and restore": (m) => {
    const { newest } = m.pick(m.open().filter((thread) => thread.newest.uncommitted.length > 0)) ?? {};
    if (!newest) return false;
    m.git("clean", "-qxdf");
    // After a rewrite of the branch, restore may rightly refuse. Then it changes nothing.
    const isOnItsCommit = m.here.repo.exec(["git", "merge-base", "--is-ancestor", newest.head, "HEAD"]).status === 0;
    const before = m.files();
    m.log.push(`majordomus restore ${newest.id}`);
    const { status, stderr } = m.here.repo.run("restore", newest.id);
    if (status === 15 && !isOnItsCommit) return expect(m.files()).toEqual(before);
    expect(status, stderr).toBe(0);
    for (const file of [...newest.uncommitted, ...before]) expect(m.here.repo.read(file)).toBe(`${file}\n`);
    expect(m.lines("diff", "--cached", "--name-only"), "what restore staged").toEqual([]);
  },
  "cp -r": (m) => {
    // A linked worktree would still lead to the original.
    if (m.worktrees.length > 1) return false;
    const copy = m.sandbox.at(m.fresh("copy"));
    m.log.push(`cp -r . ${copy.root} && cd ${copy.root}`);
    expect(m.here.repo.exec(["cp", "-r", ".", copy.root]).status).toBe(0);
    m.here.repo = copy;
    // Whether a copy is still "this worktree" is left open.
    m.here.own.clear();
  },
  "add a worktree": (m) => {
    const [idle, name] = [m.pick(m.idle()), freeName(m)];
    if (m.worktrees.length > 2 || !(idle || name)) return false;
    const repo = m.sandbox.at(m.fresh("worktree"));
    const branch: Branch = idle ?? { name: name!, madeFrom: m.here.branch };
    m.git("worktree", "add", "-q", repo.root, ...(idle ? [] : ["-b"]), branch.name);
    m.log.push(`cd ${repo.root}`);
    m.here = m.addWorktree(repo, branch);
    if (!idle) m.branches.push(Object.assign(branch, { madeIn: m.here }));
  },
  "go to another worktree": (m) => {
    const other = m.pick(m.worktrees.filter((worktree) => worktree !== m.here));
    if (!other) return false;
    m.log.push(`cd ${(m.here = other).repo.root}`);
  },
  "remove a worktree": (m) => {
    const gone = m.pick(m.worktrees.slice(1).filter((worktree) => worktree !== m.here));
    if (!gone) return false;
    m.git("worktree", "remove", "--force", gone.repo.root);
    m.worktrees.splice(m.worktrees.indexOf(gone), 1);
  },
};

/** Drawn three times as often, or most branches would go before they have a note. */
export const COMMON = ["begin work on a branch", "commit and hand over", "edit and hand over", "switch"];
