// The one way in which a ref is exchanged, be it the records' or the code's: fetch its tip, take what is new in it, and
// push what it lacks, on the condition that it has not moved.
import { errorCode, Failure } from "../base/failure";
import { sleepSync } from "../base/time";
import { listTree, readLocalTip, writeCommit, type Commit, type TreeEdit } from "../git/bare";
import { flagOf, ownCommitter } from "../git/settings";
import { fetchTip, listRemoteRefs, pushCommit, type Connection, type Refusal } from "../git/transport";
import { isBlob, type TreeEntry } from "../git/trees";
import type { HeldBack, Skipped } from "./items";
import type { LeftBehind } from "./left-behind";
import { connect, placesOf, type OpenRemote } from "./open-remote";
import { putBack, takeRepository, type PrivateRepository } from "./private-repository";
import {
  historyNotice,
  keyOf,
  notConfirmed,
  pushNotice,
  reasonToAsk,
  REF_FOLDERS,
  rememberRemote,
  type Identity,
  type RefName,
  type SyncedRef,
} from "./refs";

/** What leaves of one thread. */
export interface Leaving {
  id: string;
  branch: string;
  commits: number;
  files: string[];
  untracked: string[];
  turns: number;
  /** What was said in them. Only in a dry run with `--chat`. */
  chat?: string;
}

/** The ids are those of the steps that stand for their threads. */
export interface SyncedCode {
  sent: string[];
  received: string[];
  forgotten_sent: string[];
  held_back: HeldBack[];
  /** Also when the user has declined the push, for them to decide by. */
  leaving: Leaving[];
  /** A file that stays here, or with no `path` all of a thread's code. */
  withheld: { id: string; path: string | null; why: string }[];
}

export interface Synced extends SyncedRef {
  identity: string;
  teammate: boolean;
  other_identities: number;
  dry_run: boolean;
  sent: string[];
  received: string[];
  /** Records forgotten here that were taken out of the remote's ref. */
  forgotten_sent: string[];
  /** Records removed here because they were forgotten elsewhere. */
  forgotten_received: string[];
  held_back: HeldBack[];
  conflicts: string[];
  skipped: Skipped[];
  left_behind: LeftBehind | null;
  /** Absent when no code was asked for, and none moved. */
  code?: SyncedCode;
}

export interface SyncReport<Result = Synced> {
  result: Result;
  remarks: string[];
  failures: Failure[];
}

/** The sync of one identity's refs. It fills in its report as it goes. */
export interface Exchange extends OpenRemote, SyncReport {
  identity: Identity;
  /** Set, to `identity`, when the refs are a teammate's. */
  teammate: Identity | undefined;
  /** Those that the identity's records' ref holds. */
  markers: Set<string>;
  /** The commits that the leaving records were written at. */
  heads: Set<string>;
  /** The refs whose history the remote did not let us drop. */
  notPurged: SyncedRef[];
}

/** One look at a ref. A sync that loses a race takes another. */
export interface Round {
  place: SyncedRef;
  /** False for the ref's other spelling, which is read and cleared, but gets nothing new. */
  isInUse: boolean;
  repository: PrivateRepository;
  /** Runs in `repository`. */
  git: Connection;
  /** Undefined when the remote has no such ref. */
  tip: Commit | undefined;
  entries: TreeEntry[];
}

export interface Update {
  changes: TreeEdit[];
  /** The ids of what it adds, and of what it takes out as forgotten. */
  sent: string[];
  withdrawn: string[];
  /** The ref's history may hold something that must not stay. */
  dropsHistory: boolean;
  /** What it gives the remote, as in `2 records`. A push that only takes away has none, and needs no yes. */
  gives: string | undefined;
  untracked?: string[];
}

/** Takes in the remote's side, and says what to push, if anything. */
type Visit = (round: Round) => Promise<Update | undefined>;

/** Each ref's file `version`. */
const VERSIONS = { handovers: Buffer.from("majordomus-sync 1\n"), code: Buffer.from("1\n") };
/** Each lost race is another machine's won one, so this many machines can sync at the same moment. */
const MAX_ROUNDS = 40;
const MAX_ROUNDS_WITHOUT_CHANGE = 5;
/** Only the tip is fetched, so its message has to say whether its history holds forgotten records. */
export const CLEAN_MESSAGE = "sync, with nothing forgotten in its history\n";

/** Adds what was pushed, or in a dry run would be, to `result`. */
export async function exchangeRefs(
  exchange: Exchange,
  kind: RefName["kind"],
  result: Pick<Synced, "sent" | "forgotten_sent">,
  visit: Visit,
): Promise<void> {
  const [inUse, other] = placesOf(exchange, exchange.identity, kind);
  for (const place of exchange.refs.has(other.ref) ? [other, inUse] : [inUse]) {
    const update = await exchangeRef(exchange, place, place === inUse, VERSIONS[kind], visit);
    addTo(result.sent, update?.sent ?? []);
    addTo(result.forgotten_sent, update?.withdrawn ?? []);
    if (update?.withdrawn.length && !exchange.dryRun) exchange.remarks.push(...historyNotice(place));
  }
}

async function exchangeRef(
  exchange: Exchange,
  place: SyncedRef,
  isInUse: boolean,
  version: Buffer,
  visit: Visit,
): Promise<Update | undefined> {
  const { store, dryRun } = exchange;
  let [mayRewrite, stalls] = [true, 0];
  for (let count = 1; ; count++) {
    const listed = exchange.refs.get(place.ref);
    const repository = takeRepository(store, dryRun ? undefined : keyOf(place), listed);
    try {
      const git = connect(exchange, repository);
      const isThere = listed !== undefined && (listed === repository.known || (await fetchTip(git, place.ref)));
      const tip = isThere ? readLocalTip(git) : undefined;
      const round = { place, isInUse, repository, git, tip, entries: tip ? listTree(git, tip.id) : [] };
      if (tip) checkVersion(round, version);
      const update = await visit(round);
      if (!update || !isAgreed(exchange, round, update)) return undefined;
      const isUnpurged = update.dropsHistory && !mayRewrite;
      const rewrites = update.dropsHistory && mayRewrite;
      const isToPush = !dryRun && (update.changes.length > 0 || rewrites || update.gives !== undefined);
      if (update.dropsHistory) repository.home = undefined;

      const parent = rewrites ? undefined : tip?.id;
      const message = isUnpurged ? "sync\n" : CLEAN_MESSAGE;
      const changes: TreeEdit[] = [...update.changes, ["version", version]];
      const commit = isToPush && writeCommit(git, tip?.tree, changes, { parent, message, by: committerOf(exchange) });
      const refusal = commit && (await push(exchange, round, commit, count));
      if (!refusal) {
        if (commit) rememberRemote(store, place, { seen: true });
        if (isUnpurged) exchange.notPurged.push(place);
        return update;
      }

      if (count === MAX_ROUNDS) throw refusal.failure;
      if (exchange.refs.get(place.ref) !== tip?.id) continue;
      if (refusal.isContended && ++stalls < MAX_ROUNDS_WITHOUT_CHANGE) continue;
      // Where a ref may not be rewritten, the other machines must still learn of the forget.
      if (tip && rewrites) mayRewrite = false;
      // A ref that is no longer in use may be closed to all pushes, and must not stop the one in use.
      else if (isUnpurged && !isInUse) return void exchange.notPurged.push(place);
      else throw refusal.failure;
    } catch (error) {
      repository.home = undefined;
      // A kept repository may be damaged. The next round has an empty one.
      if (repository.known === undefined || errorCode(error) !== "git_failed") throw error;
    } finally {
      putBack(store, repository);
    }
  }
}

/** Comparing ids saves reading the file. */
function checkVersion({ place: { ref }, entries }: Round, version: Buffer): void {
  const id = entries.findLast(({ path }) => path === "version")?.id;
  if (id !== undefined && isBlob(version, id)) return;
  const why = id === undefined ? "was not written by Majordomus" : "needs a newer Majordomus";
  const hint = id === undefined ? `if it is of no use: git push REMOTE --delete ${ref}` : "upgrade it on this machine";
  throw new Failure("bad_export", `${ref} on the remote ${why}; it is left as it is`, { hint });
}

/** Asks the user, where this push needs a yes. A dry run only says that it would. */
function isAgreed(exchange: Exchange, { place, tip }: Round, { gives, untracked }: Update): boolean {
  const { store, dryRun, confirm, remarks, failures } = exchange;
  if (gives === undefined) return true;
  const whyAsk = reasonToAsk(store, place, tip !== undefined);
  if (whyAsk && dryRun) remarks.push(pushNotice(place, whyAsk));
  else if (whyAsk && !confirm?.(pushNotice(place, whyAsk, untracked))) {
    failures.push(notConfirmed(whyAsk, `${gives} not sent`));
    return false;
  }
  if (!dryRun) rememberRemote(store, place, { approved: true, seen: tip !== undefined });
  return true;
}

/** Returns why the commit is not there, after another look at the remote's refs. */
async function push(exchange: Exchange, round: Round, commit: string, count: number): Promise<Refusal | undefined> {
  const { git, place, tip } = round;
  const refusal = await pushCommit(git, place.ref, commit, tip?.id);
  if (!refusal) return undefined;
  // A random pause keeps the losers of one race from meeting in the next.
  sleepSync(Math.random() * Math.min(50 * count, 500));
  exchange.refs = await listRemoteRefs(git, REF_FOLDERS).catch(() => Promise.reject(refusal.failure));
  // The answer to a push that went through can be lost on its way.
  return exchange.refs.get(place.ref) === commit ? undefined : refusal;
}

/** By default it names nobody: the ref does not say whose it is. */
function committerOf({ world, checkout, settings }: Exchange): string {
  const isSelf = flagOf(settings, "majordomus.commitasself");
  const person = isSelf ? ownCommitter(checkout.git) : "Majordomus <sync@majordomus.invalid>";
  return `${person} ${Math.max(0, Math.floor(world.now() / 1000))} +0000`;
}

/** Adds to one of a report's lists. Each round, and each spelling of a ref, may find the same again. */
export function addTo<T>(list: T[], more: Iterable<T>): void {
  const listed = new Set(list.map((each) => JSON.stringify(each)));
  for (const each of more) if (!listed.has(JSON.stringify(each))) list.push(each);
}
