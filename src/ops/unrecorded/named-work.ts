// Work that is known only from what a conversation said and named, with no look at the code around its turns.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Activity } from "../../activity/fold";
import type { UnrecordedWork, Words } from "../../activity/work";
import type { Checkout } from "../../git/checkout";
import { journalId } from "../../store/journals";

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
