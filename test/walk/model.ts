// What the manual promises, kept beside a real repository. It knows who did what, and reads neither reflog nor store.
// Every change makes a file of its own, so nothing conflicts, and a list of file names says where work is.
import { createHash } from "node:crypto";
import type { Repo, Sandbox } from "../support/sandbox";

/** One branch from when it is made until it is deleted or made anew, whatever it is called meanwhile. */
export interface Branch {
  name: string;
  isDetached?: boolean;
  madeFrom?: Branch;
  madeIn?: Worktree;
}

export interface Worktree {
  repo: Repo;
  branch: Branch;
  /** What it is on whenever its HEAD is detached. */
  detached: Branch;
  /** The thread that each conversation last wrote to or continued here. */
  own: Map<string, Thread>;
}

export interface Note {
  id: string;
  text: string;
  head: string;
  objective: string;
  next: string;
  files: string[];
  uncommitted: string[];
  /** Its files that were committed on its branch and were not in main. */
  unmerged: string[];
}

export interface Thread {
  id: string;
  branch: Branch;
  newest: Note;
  isFinished: boolean;
  workers: string[];
}

/** A person, and two conversations. */
export const WORKERS = ["person", "first", "second"];

export class Model {
  readonly main: Branch = { name: "main" };
  branches = [this.main];
  readonly worktrees: Worktree[] = [];
  here: Worktree;
  readonly notes: Note[] = [];
  readonly threads: Thread[] = [];
  /** Enough to do the walk again by hand. */
  readonly log: string[] = [];
  private count = 0;
  private draws = 0;

  constructor(
    readonly sandbox: Sandbox,
    private readonly seed: number,
  ) {
    this.here = this.addWorktree(sandbox.repo(), this.main);
  }

  addWorktree(repo: Repo, branch: Branch) {
    const worktree = { repo, branch, detached: { name: "DETACHED", isDetached: true }, own: new Map() };
    this.worktrees.push(worktree);
    return worktree;
  }

  pick<Item>(items: readonly Item[]): Item | undefined {
    const random = createHash("sha256").update(`${this.seed} ${this.draws++}`).digest().readUInt32BE();
    return items[random % items.length];
  }

  fresh(prefix: string) {
    return `${prefix}-${++this.count}x`;
  }

  git(...args: string[]) {
    this.log.push(`git ${args.join(" ")}`);
    return this.here.repo.git(...args);
  }

  /** Runs a command as one of the workers, and returns its JSON. */
  as(worker: string, args: string[], input?: string) {
    return this.here.repo.json(...args, { input, env: worker === "person" ? {} : { CODEX_SESSION_ID: worker } });
  }

  lines(...args: string[]) {
    return this.here.repo
      .git(...args)
      .split("\n")
      .filter(Boolean);
  }

  files() {
    return this.here.repo.list(".").filter((name) => name.startsWith("file-"));
  }

  filesOf(commit: string) {
    return this.lines("ls-tree", "--name-only", commit).filter((name) => name.startsWith("file-"));
  }

  /** The branches that no worktree has out. */
  idle() {
    return this.branches.filter((branch) => !this.worktrees.some((worktree) => worktree.branch === branch));
  }

  /** "maybe" where the manual leaves it open: all of the work is in main, but it had no commit of its own. */
  merged({ branch, newest }: Thread): "yes" | "no" | "maybe" {
    const inMain = this.filesOf("main");
    if (branch === this.main || !newest.files.every((file) => inMain.includes(file))) return "no";
    const tip = this.branches.includes(branch) ? this.filesOf(branch.name) : [];
    return newest.unmerged.length > 0 && tip.every((file) => inMain.includes(file)) ? "yes" : "maybe";
  }

  /** The threads that are beyond doubt open here. A detached HEAD's depend on where it stands. */
  open() {
    const { branch } = this.here;
    const isOpen = (thread: Thread) => thread.branch === branch && !thread.isFinished && this.merged(thread) === "no";
    return branch.isDetached ? [] : this.threads.filter(isOpen);
  }

  /** Whether a thread may be given, or joined, here without being asked for. */
  belongsHere(thread: Thread) {
    const { here } = this;
    if (thread.isFinished) return false;
    if (thread.branch === here.branch) return true;
    if (here.branch.isDetached)
      return (
        this.branches.includes(thread.branch) &&
        this.lines("rev-parse", "HEAD", thread.branch.name).every((id, _, [head]) => id === head)
      );
    const hasOwn = this.threads.some(({ branch }) => branch === here.branch);
    return !hasOwn && here.branch.madeFrom === thread.branch && here.branch.madeIn === here;
  }
}

/** Those of WALK_SEEDS, as `7` or `100-199`, else the usual ones. */
export function seeds(usual: string) {
  const [first, last = first] = (process.env.WALK_SEEDS ?? usual).split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}
