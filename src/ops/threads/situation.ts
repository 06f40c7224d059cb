import { join, relative, sep } from "node:path";
import type { Activity } from "../../activity/fold";
import { callerKey, type Caller } from "../../base/conversation";
import { remembering } from "../../base/remembering";
import { MINUTE } from "../../base/time";
import { DETACHED, isInsidePath } from "../../base/tree-state";
import { gitStateOf } from "../../drift/git-state";
import { isPlainlyDefault, readDefaultBranch } from "../../git/branches";
import { checkedBranchName } from "../../git/checkout";
import type { Policy } from "../../policy/policy";
import { worktreeOf } from "../../store/catalog";
import { readContinued } from "../../store/continued";
import { realPath } from "../../store/layout";
import { folderHolds } from "../../store/record-folders";
import type { RecordEntry } from "../../store/record-list";
import type { Continued, Situation } from "../../threads/choose";
import { threadsOfChange } from "../../threads/follow";
import type { Thread } from "../../threads/group";
import { statusesOf } from "../../threads/status";
import { followedThreads } from "./follow";
import type { Gathered } from "./gather";
import { mergedThreads } from "./merged";

export interface Here extends Situation {
  branch: string;
  isCheckedOut: boolean;
}

/** How the threads stand for this caller, on the branch that is out or on the `named` one. */
export function situationOf(
  gathered: Gathered,
  caller: Caller,
  policy: Pick<Policy, "staleMinutes">,
  named?: string,
): Here {
  const { world, checkout, threads, list } = gathered;
  const branch = named === undefined ? checkout.branch : checkedBranchName(named);
  const isCheckedOut = branch === checkout.branch;
  const wasWrittenHere = writtenHereTest(gathered);
  const isInHistory = ({ newest }: Thread): boolean => {
    const head = list.open(newest)?.header.head;
    return head !== undefined && ["exact", "advanced"].includes(gitStateOf(checkout, head).kind);
  };
  const all = threads.onBranch(branch);
  const byGit =
    branch === DETACHED ? all.filter((thread) => wasWrittenHere(thread.newest) && isInHistory(thread)) : all;
  const jj = isCheckedOut ? gathered.jj() : undefined;
  const hasHeadMoved = ({ newest }: Thread): boolean => list.open(newest)?.header.head !== checkout.head;
  const ofBranch = jj ? threadsOfChange(threads.all(), byGit, jj, hasHeadMoved) : byGit;
  const statuses = statusesOf(ofBranch, world.now() - policy.staleMinutes * MINUTE);

  const key = callerKey(caller);
  const notes = key ? list.entries.filter(({ filing }) => filing.conversation === key && !filing.ends) : [];
  const isOfBranch = (entry: RecordEntry): boolean =>
    ofBranch.some((thread) => !thread.isEarlier && thread.id === threads.idOf(entry));
  let followed: Thread[] | undefined;
  const unfinished = ofBranch.filter((thread) => statuses.get(thread) === "open");
  const mergedAmong = remembering((some: Thread[]) => mergedThreads(gathered, some));
  const isMerged = remembering((thread: Thread) =>
    mergedAmong(unfinished.includes(thread) ? unfinished : [thread]).has(thread),
  );
  return {
    ...{ caller, branch, isCheckedOut, ofBranch, wasWrittenHere, isMerged },
    subfolder: subfolderOf(gathered),
    followed: () => (followed ??= isCheckedOut ? followedThreads(gathered, wasWrittenHere) : []),
    statusOf: (thread) => statuses.get(thread) ?? (thread.closing ? "finished" : thread.isEarlier ? "earlier" : "open"),
    isDefaultBranch: () => isPlainlyDefault(checkout, branch) || readDefaultBranch(checkout.git).name === branch,
    lastWritten: placed(
      gathered,
      notes.findLast((entry) => isOfBranch(entry) && wasWrittenHere(entry)) ?? notes.findLast(wasWrittenHere),
    ),
    briefedOn: placed(gathered, caller.briefedOn === undefined ? undefined : list.named(`${caller.briefedOn}.md`)),
    continued: continuedHere(gathered),
  };
}

function placed(
  { threads }: Gathered,
  entry: RecordEntry | undefined,
): { thread: Thread; position: number } | undefined {
  const thread = entry && threads.of(entry);
  return thread && { thread, position: entry.position };
}

function continuedHere(gathered: Gathered): Continued[] {
  const { store, checkout, list } = gathered;
  return readContinued(store, checkout).flatMap(({ conversation, record, after = record, at }) => {
    const found = placed(gathered, list.named(`${record}.md`));
    return found
      ? { conversation, thread: found.thread, after: list.named(`${after}.md`)?.position ?? found.position, at }
      : [];
  });
}

function writtenHereTest({ store, catalog, list }: Gathered): (entry: RecordEntry) => boolean {
  const ownFolders = catalog.folders.filter(({ origin, holder }) => !origin && !holder);
  // A record is opened only when its header or its place speaks for it.
  return (entry) =>
    (worktreeOf(store, entry.filing.repository, entry.filing.worktree) === store.root ||
      ownFolders.some((folder) => folderHolds(folder, entry.name))) &&
    list.open(entry)?.writtenInThisWorktree === true;
}

function subfolderOf({ world: { cwd }, checkout: { root } }: Gathered): string {
  const path = cwd === root ? "" : relative(root, realPath(cwd) ?? cwd).replaceAll(sep, "/");
  return isInsidePath(path) ? path : "";
}

/** The thread that a conversation last wrote to, or continued in its own worktree. */
export function lastThreadOf({ list, threads, store }: Gathered, { key, journal }: Activity): Thread | undefined {
  const { commonDir } = store;
  const written = list.entries.findLast(({ filing }) => filing.conversation === key);
  const marks = readContinued(store, { commonDir, gitDir: join(commonDir, journal.worktree) });
  const { record, after = record } = marks.find(({ conversation }) => conversation === key) ?? {};
  const [continued, newestThen] = [record, after].map((id) => list.named(`${id ?? ""}.md`));
  const isLater = ((newestThen ?? continued)?.position ?? -1) >= (written?.position ?? -1);
  const entry = (isLater ? continued : undefined) ?? written;
  return entry && threads.of(entry);
}
