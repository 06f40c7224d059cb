// Work that is known only from what a conversation said and named, with no look at the code around its turns.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { foldJournal, type Activity } from "../../activity/fold";
import type { HostHappening } from "../../activity/host-event";
import { wordsOf } from "../../activity/words";
import type { UnrecordedWork, Words } from "../../activity/work";
import type { Conversation } from "../../base/conversation";
import { DELETED } from "../../base/tree-state";
import type { Checkout } from "../../git/checkout";
import { readDirtyFiles } from "../../git/status";
import { journalId, worktreeKey } from "../../store/journals";
import { happeningsOf } from "./keep";

export function namedWork(activity: Activity, words: Words, { root, branch }: Checkout): UnrecordedWork {
  const { journal, key, seen, ending, tools } = activity;
  const files = [...new Set(tools.flatMap(({ paths }) => paths))].sort().map((path) => {
    return { path, change: existsSync(join(root, path)) ? "modified" : "deleted", to: null, isUnsure: false };
  });
  return {
    ...words,
    ...{ id: journalId(journal), conversation: { host: journal.host, id: journal.id }, conversations: [key] },
    ...{ branch, root, seen, ending, files, status: "open", hasRecord: false },
  };
}

/** From what a transcript tells, oldest first. Its text is masked and bounded as a journal's is, and nothing is stored. */
export function workOfEvents(
  checkout: Checkout,
  conversation: Conversation,
  told: readonly (HostHappening & { at: number; cwd?: string })[],
): UnrecordedWork {
  const { root, git } = checkout;
  const events = told.flatMap(({ at, cwd = root }, index) =>
    happeningsOf(told[index] as HostHappening, root, cwd).map((happening) => ({ ...happening, at, clock: at })),
  );
  const activity = foldJournal({ ...conversation, worktree: worktreeKey(checkout), events }, { at: 0, clock: 0 });
  const work = namedWork(
    activity,
    wordsOf(activity, [], [activity], () => undefined),
    checkout,
  );
  const named = new Map(work.files.map((file) => [file.path, file]));
  // Its shell commands named no files, so any other uncommitted one may be theirs.
  for (const [path, { committed }] of readDirtyFiles(git, "--no-renames")) {
    const change = !existsSync(join(root, path)) ? "deleted" : committed === DELETED ? "added" : "modified";
    named.set(path, { path, change, to: null, isUnsure: !named.has(path) });
  }
  return { ...work, files: [...named.values()] };
}
