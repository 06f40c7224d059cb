// Whether the work of many notes is missing. Measuring drift takes several git calls a note, so blob ids first rule
// out the notes whose work cannot be missing. The verdict on the others is the one that `--resolve` gives.
import { DELETED, isObjectId, UNHASHED, type TreeState } from "../base/tree-state";
import { hashFiles } from "../git/blobs";
import { readCheckout, type Checkout } from "../git/checkout";
import { mayHaveFilter } from "../git/status";
import { diffCommits, lookUpBlobs } from "../git/trees";
import { changesOf } from "./changes";
import { measureDrift } from "./drift";
import { gitStateOf, type GitState } from "./git-state";
import { uncommittedFiles, type FileVersions } from "./versions";
import { judgeWork, type WorkVerdict } from "./work";

export interface NotedWork {
  tree: TreeState;
  state: GitState["kind"];
  tip: string;
  /** The worktree that has the branch out. Without one, only what the tip holds counts. */
  root: string | undefined;
}

type WorkAtTip = Pick<NotedWork, "tree" | "tip">;
export type BlobOf = (commit: string, path: string) => string;

/** Returns the function that names the files whose changes are missing, for one of these notes. */
export function missingFilesFinder(checkout: Checkout, notes: readonly NotedWork[]): (work: NotedWork) => string[] {
  const files = notes.flatMap(({ tree, tip, root }) =>
    uncommittedFiles(tree).flatMap(([path]) =>
      (root === undefined ? [tree.head, tip] : [tree.head]).map((commit) => ({ commit, path })),
    ),
  );
  const blobOf = lookUpBlobs(checkout.git, files);
  return (work) => {
    const isPlain = work.state === "exact" || work.state === "advanced";
    if (work.root === undefined) {
      const isRuledOut = isPlain && !uncommittedFiles(work.tree).some((file) => isUndoneAtTip(work, file, blobOf));
      const verdict = isRuledOut ? undefined : judgeAtTip(checkout, work, blobOf);
      return verdict?.work === "missing" ? verdict.missing : [];
    }
    if (isPlain && !mayBeUndone(checkout, work, work.root, blobOf)) return [];
    const there = readCheckout(work.root, checkout.git.env, checkout.git.deadline);
    const drift = measureDrift(there, work.tree, gitStateOf(there, work.tree.head), "");
    return drift.work === "missing" ? drift.missing_files : [];
  };
}

/** False when each dirty file is as the note left it, or has content that the note's commit does not have. */
function mayBeUndone({ git }: Checkout, { tree }: NotedWork, root: string, blobOf: BlobOf): boolean {
  const there = { ...git, cwd: root, memory: undefined };
  const files = new Map(uncommittedFiles(tree));
  const isAsCommitted = ([path, now]: [string, string]): boolean => now === blobOf(tree.head, path);
  const raw = hashFiles(there, [...files.keys()], { isRaw: true });
  const edited = [...raw].filter(([path, now]) => now !== files.get(path) || now === UNHASHED);
  if (edited.length === 0) return false;
  if (edited.some((file) => !isObjectId(file[1]) || isAsCommitted(file))) return true;
  // A filter or line-end conversion may yet make it the committed blob.
  const paths = edited.map(([path]) => path);
  return mayHaveFilter(there, paths) || [...hashFiles(there, paths)].some(isAsCommitted);
}

export function isUndoneAtTip({ tree, tip }: WorkAtTip, [path, then]: [string, string], blobOf: BlobOf): boolean {
  const now = blobOf(tip, path);
  return now !== then && now === blobOf(tree.head, path);
}

/** The verdict on a note's work by what one commit holds. */
export function judgeAtTip(here: Checkout, work: WorkAtTip, blobOf: BlobOf): WorkVerdict {
  const { tree, tip } = work;
  const checkout = { ...here, head: tip };
  const committed = diffCommits(here.git, tree.head, tip);
  if (!committed) return { work: "unknown", missing: [] };
  const versions = new Map<string, FileVersions>();
  for (const [path, { before, after, renamedTo }] of committed) {
    versions.set(path, { then: before, now: after, isUndone: false, isUncertain: false, renamedTo });
  }
  for (const [path, then] of uncommittedFiles(tree)) {
    const change = committed.get(path);
    const isUndone = !change && isUndoneAtTip(work, [path, then], blobOf);
    const now = change?.after ?? blobOf(tip, path);
    const isUncertain = then === UNHASHED && !isUndone && now !== DELETED;
    versions.set(path, { then, now, isUndone, isUncertain, renamedTo: change?.renamedTo });
  }
  const state = gitStateOf(checkout, tree.head);
  return judgeWork({ checkout, tree, state, committed, versions, changes: changesOf(versions) });
}
