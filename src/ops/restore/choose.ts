import { Failure } from "../../base/failure";
import { DETACHED } from "../../base/tree-state";
import { DEFAULT_POLICY } from "../../policy/policy";
import { findRecordName } from "../../store/catalog";
import { idOfName } from "../../store/record";
import { listSnapshots, readManifest, RECEIVED, sourceOf, type Snapshot } from "../../store/snapshots";
import { namesOf } from "../../threads/branch-life";
import { newestSnapshot } from "../newest-snapshot";
import { findAnyThread } from "../threads/find";
import type { Gathered } from "../threads/gather";
import { situationOf } from "../threads/situation";

/** The snapshot of a turn or a record. */
export function namedSnapshot({ store, catalog }: Gathered, reference: string): Snapshot {
  const all = listSnapshots(store);
  const turn = all.find(({ id, record }) => !record && reference.length >= 7 && id.startsWith(reference));
  if (turn) return turn;
  const id = idOfName(findRecordName(catalog, reference));
  return all.find(({ record }) => record === id) ?? noSnapshot(`record ${reference}`);
}

export function threadSnapshot(gathered: Gathered, reference: string): Snapshot {
  const { among, thread } = findAnyThread(gathered, reference);
  return newestSnapshot(among, thread)?.snapshot ?? noSnapshot(`the thread of ${reference}`);
}

function noSnapshot(what: string): never {
  throw new Failure("not_found", `${what} has no snapshot here`, {
    hint: "a thread keeps its newest five; for a note from another machine, run `majordomus sync --code` there",
  });
}

/** This branch's snapshots, newest first, less those of which a newer one has changed a file further. */
export function branchSnapshots(gathered: Gathered): Snapshot[] {
  const { store, checkout, catalog, list, threads, lives } = gathered;
  const all = listSnapshots(store).flatMap((snapshot) => {
    const manifest = readManifest(snapshot);
    return manifest && !catalog.forgotten.has(snapshot.record ?? "") ? { snapshot, ...manifest } : [];
  });
  const here = all.filter(({ snapshot: { record, source }, branch }) => {
    const entry = list.named(`${record}.md`);
    // A teammate's work is the user's only after `continue`. Each worktree has a detached HEAD of its own.
    if ((!entry && source === RECEIVED) || (branch === DETACHED && source !== sourceOf(store))) return false;
    if (!entry) return namesOf(lives.of(checkout.branch)).includes(branch);
    return threads.homeOf(entry).branch === checkout.branch;
  });
  if (here.length === 0) {
    const [continued] = situationOf(gathered, {}, DEFAULT_POLICY).continued.toSorted(
      (left, right) => right.at - left.at,
    );
    const taken = continued && newestSnapshot(gathered, continued.thread);
    if (taken) return [taken.snapshot];
    const others = new Map(all.reverse().map(({ snapshot, branch }) => [branch, snapshot.id]));
    throw new Failure("not_found", `there is no snapshot of your work on ${checkout.branch}`, {
      causes: Array.from(others, ([branch, id]) => `${id} is the newest of ${branch}`).slice(-10),
      hint:
        others.size > 0
          ? "switch to its branch (`git switch -c` makes one), or take a teammate's over with `majordomus continue ID`, and restore again; or name one: `majordomus restore ID`"
          : "one is taken with each note and each agent's turn",
    });
  }
  // A note speaks for all the work before it; a turn only for its own conversation's.
  const later = new Map<string, string>();
  return here.flatMap(({ snapshot, files }) => {
    const speaker = snapshot.record === undefined ? snapshot.owner : "note";
    const isSuperseded = files.some(({ path, checksum }) =>
      ["note", speaker].some((who) => (later.get(`${who} ${path}`) ?? checksum) !== checksum),
    );
    for (const { path, checksum } of files)
      later.set(`${speaker} ${path}`, later.get(`${speaker} ${path}`) ?? checksum);
    return isSuperseded ? [] : snapshot;
  });
}
