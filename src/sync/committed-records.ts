import { basename, relative } from "node:path";
import type { Git } from "../git/run";
import { trackedUnder } from "../git/status";
import type { Store } from "../store/layout";
import { ledgerMentions } from "../store/ledger";

/**
 * A test for records that git has put in a worktree's store. Where two clones have one path, as containers do, the
 * header of a teammate's passes for one's own. Only a ledger that git did not bring too can vouch for it.
 */
export function cameWithGit(git: Git, worktrees: readonly Store[]): (name: string) => boolean {
  const tracked = new Set<string>();
  const ledgers = worktrees.flatMap((store) => {
    const paths = [store.handovers, store.closings, store.ledger].map((path) => relative(store.root, path));
    const names = trackedUnder({ ...git, cwd: store.root }, paths).map((path) => basename(path));
    for (const name of names) tracked.add(name);
    return names.includes(basename(store.ledger)) ? [] : [ledgerMentions(store)];
  });
  return (name) => tracked.has(name) && !ledgers.some((mentions) => mentions(name));
}
