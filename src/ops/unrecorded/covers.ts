// Which records end a conversation's unrecorded work.
import { successorsOf, type Credit } from "../../activity/credit";
import { branchesOf, type Activity } from "../../activity/fold";
import type { Moment } from "../../activity/journal";
import { versionsIn } from "../../drift/turn-changes";
import type { Checkout } from "../../git/checkout";
import { knownCommits } from "../../git/commits";
import { worktreeKey } from "../../store/journals";
import { idOfName, isClosing, type StoredRecord } from "../../store/record";
import { modifiedAt } from "../../system/files";
import { namesOf } from "../../threads/branch-life";
import type { Gathered } from "../threads/gather";

export interface Cover {
  record: StoredRecord;
  /** It ends all that came before it. Any other saw another working tree, and covers only the files that it saw. */
  seesAll: boolean;
}

/** Each must be opened. */
const MAX_COVERS = 20;

/** Records count whole seconds, so within one the time of the file decides. */
export function isAfter({ createdAt, file }: StoredRecord, { at, clock }: Moment): boolean {
  return createdAt > at || (createdAt > at - 1000 && (modifiedAt(file) ?? 0) > clock);
}

/** Newest first: those by the conversation, by one that took over from it, and by a writer with no conversation. */
export function coversOf(
  { list, lives, checkout }: Gathered,
  branch: string,
  own: Activity,
  all: readonly Activity[],
): Cover[] {
  const writers = new Set([own, ...successorsOf(own, all)].map(({ key }) => key));
  const branches = new Set([...namesOf(lives.of(branch)), ...branchesOf(own)]);
  const noter = (id: string): string | undefined => all.find(({ noted }) => noted.includes(id))?.key;
  const covers: Cover[] = [];
  for (const entry of list.entries.filter(({ createdAt }) => createdAt > own.began.at - 1000).reverse()) {
    const { conversation, worktree, ends } = entry.filing;
    const writer = ends === "branch" ? undefined : (conversation ?? noter(idOfName(entry.name)));
    const counts = writer === undefined ? branches.has(entry.filing.branch) : writers.has(writer);
    const record = counts ? list.open(entry) : undefined;
    if (!record || record.origin === "teammate") continue;
    const isOfWorktree =
      own.journal.worktree === worktreeKey(checkout) ? record.writtenInThisWorktree : worktree === own.journal.root;
    const seesAll = writer !== undefined || isOfWorktree || (isClosing(record) && record.origin === "written");
    if (covers.push({ record, seesAll }) === MAX_COVERS) break;
  }
  return covers;
}

/** The changes that came after these records. One that was written in a turn covers the files as it saw them. */
export function uncovered({ git }: Checkout, credits: readonly Credit[], covers: readonly Cover[]): Credit[] {
  const newest = [true, false].flatMap((kind) => covers.find(({ seesAll }) => seesAll === kind) ?? []);
  let left = [...credits];
  for (const { record, seesAll } of newest) {
    left = left.filter(({ turn }) => !seesAll || !isAfter(record, turn));
    const open = new Set(left.filter(({ turn }) => isAfter(record, turn.since)));
    const paths = [...open].map(({ path }) => path);
    if (open.size === 0 || (record.origin !== "written" && knownCommits(git, [record.header.head]).size === 0))
      continue;
    const seen = versionsIn(git, record.header, paths);
    left = left.flatMap((credit) => {
      const version = open.has(credit) ? seen.get(credit.path) : undefined;
      return version === credit.now ? [] : { ...credit, then: seesAll ? (version ?? credit.then) : credit.then };
    });
  }
  return left;
}
