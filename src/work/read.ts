// Reads a repository's steps, and finds them by ID. Every command that deals with work begins here.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { Origin } from "../base/results";
import { isObjectId } from "../base/tree-state";
import { checkedBranchName } from "../git/checkout";
import { rootOfWorktree, worktreeKey } from "../git/worktrees";
import { findRecordName, readCatalog, worktreeOf, type Catalog } from "../store/catalog";
import { agentsPath, journalOf, readJournals, type Journal } from "../store/journal";
import { readRecordMarks } from "../store/objects";
import { idOfName } from "../store/record";
import { listRecords, type RecordList, type ShortHeader } from "../store/record-list";
import { folderHolds, listVaultFolder, takenOverIds } from "../store/vault";
import type { Workspace } from "../store/workspace";
import { branchOfStep, readBranchLives, type BranchLives, type StepBranch } from "./branches";
import { groupThreads, type Grouped } from "./group";
import { COMMITTED, idBefore, isUsers, shortId, type RecordStep, type Step, type Thread } from "./thread";
import { endInTranscript, positionOf, turnsOf } from "./turns";

/** A repository's threads, as far as they can be known without asking git about the code. */
export interface Work extends Workspace, Grouped {
  caller: Caller;
  catalog: Catalog;
  list: RecordList;
  /** Oldest first, by `RecordEntry.position`. Teammates' too. */
  records: RecordStep[];
  journals: Journal[];
  lives: BranchLives;
}

export interface ReadOptions {
  /** A writer reads under the lock. */
  role?: "reader" | "writer";
  /** By default a person. A conversation gets a journal even if it has none, so that its notes tell its thread. */
  caller?: Caller;
  /** In place of those that are stored. Of two with one name, the later counts. */
  journals?: readonly Journal[];
}

export interface NamedStep {
  thread: Thread;
  step: Step;
  /** The ID is that of the snapshot before the turn. */
  isBefore?: boolean;
}

/** A shorter start of an ID would meet some turn's by chance. */
const MIN_TURN_DIGITS = 7;

export async function readWork(workspace: Workspace, options: ReadOptions = {}): Promise<Work> {
  await upgradeIfDue(workspace);
  return readWorkAsStored(workspace, options);
}

/** `readWork` with no upgrade, for code that cannot await, as under the lock. */
export function readWorkAsStored(
  { world, checkout, store }: Workspace,
  { role = "reader", caller = {}, journals: given }: ReadOptions = {},
): Work {
  const catalog = readCatalog(store);
  const list = listRecords(catalog, role);
  const lives = readBranchLives(checkout);
  const takenOver = takenOverIds(store);
  const own = caller.conversation && !given ? [journalOf({ store, checkout }, caller)] : [];
  const journals = [...new Map([...(given ?? readJournals(store)), ...own].map((each) => [each.name, each])).values()];

  const roots = new Map([[worktreeKey(checkout), store.root]]);
  const turns = new Map(journals.map((journal) => [journal, turnsOf(journal)]));
  for (const ofJournal of turns.values()) {
    for (const turn of ofJournal) {
      const { worktree: key, root, branch, branchStart } = positionOf(turn);
      if (key !== undefined && !roots.has(key)) roots.set(key, rootOfWorktree(store.commonDir, key) ?? root);
      Object.assign(turn, branchOfStep(lives, branch, branchStart, key !== undefined), {
        worktree: key === undefined ? undefined : roots.get(key),
      });
      // A teammate's later turns stay theirs, or they could add to the user's threads unasked.
      if (takenOver.has(turn.id)) turn.teammate = undefined;
    }
    const last = ofJournal.at(-1);
    if (last) last.ending ??= endInTranscript(last)?.ending;
  }
  const records = recordSteps(catalog, list, lives, takenOver);
  return { world, checkout, store, caller, catalog, list, records, journals, lives, ...groupThreads(records, turns) };
}

/** What an earlier release stored is converted once. */
export async function upgradeIfDue(workspace: Workspace): Promise<void> {
  const { store } = workspace;
  const isEarlier =
    ["snapshots", "continued", join("agents", "sessions"), join("agents", "claims")].some((name) =>
      existsSync(join(store.vault, name)),
    ) || listVaultFolder(store, agentsPath(store, "journals")).some((name) => name.endsWith(".jsonl"));
  if (isEarlier) (await import("./upgrade")).upgradeVault(workspace, () => readWorkAsStored(workspace));
}

function recordSteps(
  catalog: Catalog,
  { entries }: RecordList,
  lives: BranchLives,
  takenOver: ReadonlySet<string>,
): RecordStep[] {
  const { store, folders } = catalog;
  const marks = readRecordMarks(store);
  const ownFolders = folders.filter(({ origin, holder }) => !origin && !holder);
  // Records in a row mostly share their short header, and there may be 10,000.
  const known = new Map<ShortHeader, { origin: Origin; home: StepBranch; worktree?: string; isGone: boolean }>();
  return entries.map((entry) => {
    const { header, origin, name, createdAt } = entry;
    let shared = known.get(header);
    if (shared?.origin !== origin) {
      const worktree = origin === "written" ? worktreeOf(store, header.repository, header.worktree) : undefined;
      const home = branchOfStep(lives, header.branch, header.branchStart, origin === "written" && !header.isThreadless);
      known.set(header, (shared = { origin, home, worktree, isGone: worktree !== undefined && !existsSync(worktree) }));
    }
    const id = idOfName(name);
    const mark = marks.get(id);
    const isTheirs = (origin === "teammate" || origin === "copied") && !takenOver.has(id);
    return {
      kind: header.ends ? "done" : "note",
      id,
      thread: header.chain,
      at: createdAt,
      // A header counts whole seconds.
      order: mark?.order ?? createdAt + 999,
      branch: shared.home.branch,
      isEarlier: shared.home.isEarlier,
      // A worktree that was moved has taken its copy of the record along.
      worktree: shared.isGone && ownFolders.some((folder) => folderHolds(folder, name)) ? store.root : shared.worktree,
      conversation: header.conversation,
      agent: header.agent,
      snapshot: mark?.snapshot,
      teammate: isTheirs ? (entry.teammate ?? COMMITTED) : undefined,
      entry,
    };
  });
}

export function threadOf({ threads }: Work, step: Step): Thread {
  return threads.find(({ id, teammate }) => id === step.thread && teammate === step.teammate) as Thread;
}

/** The step that an ID names, and its thread. An ID that only a thread still has names its newest step. */
export function findStep(work: Work, reference: string): NamedStep {
  const { threads, list, records, catalog } = work;
  const fits = (id: string): boolean => reference.length >= MIN_TURN_DIGITS && id.startsWith(reference);
  const turns = threads.flatMap((thread) =>
    thread.turns.flatMap((step): NamedStep | [] =>
      fits(step.id) ? { thread, step } : fits(idBefore(step)) ? { thread, step, isBefore: true } : [],
    ),
  );
  if (turns.length > 1) {
    throw new Failure("ambiguous_id", `${reference} could be any of ${turns.length} turns`, {
      hint: "give more of the id",
    });
  }
  // The step that a thread is named for may be forgotten, expired, or on another machine.
  const named = threads.filter(({ id }) => id === reference || (isObjectId(id) && fits(id)));
  const thread = named.find(isUsers) ?? named[0];
  const found = turns[0] ?? (thread && !list.named(`${reference}.md`) ? { thread, step: thread.newest } : undefined);
  if (found) return found;
  const step = records[list.named(findRecordName(catalog, reference))?.position ?? -1];
  if (step) return { thread: threadOf(work, step), step };
  throw new Failure("not_found", `${reference} names a file that is not a readable record`, {
    hint: "`majordomus doctor` says what is wrong with it",
  });
}

/** The thread that an ID names, which must be the user's own. */
export function findOwnThread(work: Work, reference: string): Thread {
  const { thread } = findStep(work, reference);
  if (thread.teammate === undefined) return thread;
  throw new Failure("not_found", `${reference} is a teammate's work, not yours`, {
    hint: `\`majordomus continue ${shortId(thread.newest)}\` takes it over`,
  });
}

/** The record that an ID names; for a turn's, the newest of its thread. */
export function findRecord(work: Work, reference: string): RecordStep {
  const { thread, step } = findStep(work, reference);
  // This throws. A forgotten note's id may still name its thread, but must not give another note of that.
  if (work.catalog.forgotten.has(reference)) findRecordName(work.catalog, reference);
  const record = step.kind === "turn" ? (thread.notes.at(-1) ?? thread.closing) : step;
  if (record) return record;
  throw new Failure("not_found", `the thread of ${reference} has no note`, {
    hint: `\`majordomus log --thread ${shortId(step)}\` lists its turns`,
  });
}

/** All records, teammates' too, newest first; with `named`, those of that branch. */
export function everyRecord({ records }: Work, named: string | undefined): RecordStep[] {
  if (named === undefined) return records.toReversed().sort((left, right) => right.at - left.at);
  const branch = checkedBranchName(named);
  return records.filter((record) => record.branch === branch).reverse();
}
