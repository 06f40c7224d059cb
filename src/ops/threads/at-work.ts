import { join } from "node:path";
import type { Activity } from "../../activity/fold";
import { readContinued } from "../../store/continued";
import type { Thread } from "../../threads/group";
import type { Gathered } from "./gather";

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
