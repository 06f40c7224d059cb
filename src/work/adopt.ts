// With no set-up there are no journals. This makes, from a host's transcript, the one that its hooks would have kept.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  callerKey,
  conversationKey,
  HOSTS,
  type Caller,
  type Conversation,
  type Host,
  type Transcript,
} from "../base/conversation";
import { errorMessage } from "../base/failure";
import { remembering } from "../base/remembering";
import { checksum } from "../base/text";
import { MINUTE } from "../base/time";
import { capture, type Capture } from "../code/capture";
import { headEvents } from "../git/branches";
import { committedSinceTime } from "../git/snapshot-commits";
import type { TranscriptFile } from "../hosts/reader";
import { findTranscripts } from "../hosts/transcripts";
import { journalName, replaceJournal, type Journal, type JournalEvent } from "../store/journal";
import type { Keeps } from "../store/policy-file";
import { modifiedAt } from "../system/files";
import { lookAtWorktree, positionIn } from "./look";
import { findStep, readWorkAsStored, type Work } from "./read";
import type { Thread, Turn } from "./thread";
import { journalKey, turnsOf } from "./turns";
import { pathInWorktree, readPartHere } from "./words";

export interface Adopting {
  caller: Caller;
  /** Only this host's transcripts. */
  from?: Host;
  /** Read all of them, and not only as many as it takes to find the work in hand. */
  isThorough?: boolean;
  /** An ID that must be found. */
  reference?: string;
}

/** After the newest that has work in it, so many more are read, to be named. */
const FURTHER = 3;
/** Where none has, the search ends after so many that a person held, or so many bytes. */
const MAX_READ = 40;
const MAX_READ_BYTES = 128 * 1024 * 1024;
/** The `asOf` of a turn that is not yet stored. */
const NOW = Number.MAX_SAFE_INTEGER;

type Adopted = Journal & { transcript: Transcript };

/** The same work, with the conversations of this worktree that no hook saw. Nothing is stored: see `storeAdopted`. */
export function withTranscripts(work: Work, adopting: Adopting, given?: Capture): Work & { caller: Caller } {
  const { world, store, checkout } = work;
  const { from, isThorough, reference } = adopting;
  let { caller } = adopting;
  let now = given;
  const stored = new Map(work.journals.map((journal) => [journal.name, journal]));
  const storedOf = (file: Conversation): Journal | undefined => stored.get(journalName(file, ""));
  // Only a conversation that went on after a thread's newest step can have taken that thread further.
  const since = Math.min(
    (reference === undefined ? undefined : resolveIn(work, reference)?.newest.at) ?? 0,
    Date.now(),
  );
  const hosts = from ? [from] : namesOpenCode(work) ? HOSTS : undefined;
  const files = findTranscripts(store.root, world.env, hosts, since - MINUTE).filter(
    (file) => !isHooked(storedOf(file)),
  );

  let adopted: Adopted[] = [];
  /** The IDs that name nothing yet: the one that was asked for, and those that the conversations continued. */
  const sought = new Set([reference ?? []].flat());
  let left = MAX_READ;
  let bytes = 0;
  for (const file of files) {
    for (const id of sought) if (resolveIn(work, id) ?? adopted.some((each) => hasTurn(each, id))) sought.delete(id);
    const isSpent = adopted.length > FURTHER && bytes > MAX_READ_BYTES;
    if (!isThorough && !sought.has(reference ?? "") && (isSpent || (left <= 0 && sought.size === 0))) break;
    bytes += statSync(file.path, { throwIfNoEntry: false })?.size ?? 0;
    const transcript = readOrName(work, file);
    const last = transcript?.turns.at(-1);
    if (!transcript || !last) continue;
    // A host that gives its shell no id: the caller is the conversation of that host that is in a turn now.
    const isInTurn = last.ending === undefined && Date.now() - file.modifiedAt < 5 * MINUTE;
    if (caller.host === file.host && !caller.conversation && isInTurn)
      caller = { host: file.host, conversation: { host: file.host, id: file.id } };
    const journal = journalFrom(work, file, transcript, (now ??= capture(work)), storedOf(file));
    adopted.push(journal);
    for (const { continued } of transcript.turns) if (continued) sought.add(continued);
    if (callerKey(caller) === journalKey(journal)) continue;
    // However many times a script has asked "are you back?", the conversation before that is found.
    if (!transcript.isScripted || left <= FURTHER) left--;
    const isCutOff = !transcript.isScripted && last.ending !== "done" && last.ending !== "interrupted";
    const isWork = ({ branch, files: changed }: Turn): boolean =>
      (isCutOff && branch === checkout.branch) || [...changed.values()].some(Boolean);
    if (turnsOf(journal).some(isWork)) left = Math.min(left, FURTHER);
  }
  if (adopted.length === 0) return { ...work, caller };
  const isWanted = (journal: Journal): boolean => stored.has(journal.name) || hasTurn(journal, reference);
  adopted = adopted.filter((each, _, all) => isWanted(each) || !all.some((other) => isForkOf(other, each)));

  const reread = (): Work =>
    readWorkAsStored({ world, checkout, store }, { caller, journals: [...work.journals, ...adopted] });
  let result = reread();
  // Oldest first, since the ID that one was given names a thread only by what those before it did.
  const joins = adopted
    .flatMap(({ events, transcript }) => transcript.turns.map(({ at, continued }) => ({ events, at, continued })))
    .sort((one, other) => one.at - other.at);
  for (const { events, at, continued } of joins) {
    const thread = continued && resolveIn(result, continued)?.id;
    if (!thread || events.some((event) => event.kind === "joined" && event.thread === thread)) continue;
    events.push({ kind: "joined", order: at + 0.5, thread, at, clock: at });
    result = reread();
  }
  return { ...result, caller };
}

function readOrName(work: Work, file: TranscriptFile): Transcript | undefined {
  try {
    return readPartHere(work, file, [work.store.root]);
  } catch (error) {
    work.world.warn(`the transcript ${file.path} cannot be read: ${errorMessage(error)}`);
    return undefined;
  }
}

function hasTurn({ events }: Journal, id: string | undefined): boolean {
  return id !== undefined && events.some((event) => event.kind === "prompt" && event.id.startsWith(id));
}

/** A fork has all of its parent's turns, so a parent that went no further is no other piece of work. */
function isForkOf({ transcript: fork }: Adopted, { transcript: { turns } }: Adopted): boolean {
  const [last, copy] = [turns.at(-1), fork.turns[turns.length - 1]];
  return fork.turns.length > turns.length && last?.at === copy?.at && last?.prompts[0]?.text === copy?.prompts[0]?.text;
}

function isHooked(journal: Journal | undefined): boolean {
  return journal?.events.some((event) => event.kind === "conversation" && event.isHooked) === true;
}

/** Asking OpenCode means starting it, so that is done only when one of its conversations ran a command of ours. */
function namesOpenCode({ journals }: Work): boolean {
  return journals.some(
    (journal) =>
      journal.conversation?.host === "opencode" &&
      !isHooked(journal) &&
      turnsOf(journal).every(({ worktree }) => worktree),
  );
}

function resolveIn(work: Work, reference: string): Thread | undefined {
  try {
    return findStep(work, reference).thread;
  } catch {
    return undefined;
  }
}

function journalFrom(
  work: Work,
  file: TranscriptFile,
  transcript: Transcript,
  now: Capture,
  stored: Journal | undefined,
): Adopted {
  const { checkout, store, lives } = work;
  const { turns } = transcript;
  const conversation = { host: file.host, id: file.id };
  const began = turns[0]?.at ?? 0;
  const ended = Math.max(turns.at(-1)?.endedAt ?? 0, file.modifiedAt) + MINUTE;
  const timeOf = remembering(
    (path: string) => modifiedAt(join(store.root, path)) ?? modifiedAt(dirname(join(store.root, path))) ?? ended,
  );
  const pathOf = remembering((path: string) => pathInWorktree(work, store.root, path) || []);
  const named = turns.map(({ edited }) => edited.flatMap((path) => pathOf(path)));
  // A command names no file, so the time of an uncommitted one is the only sign.
  const allNamed = new Set(named.flat());
  for (const path of turns.some(({ commands }) => commands.length > 0) ? now.versions.keys() : []) {
    const time = timeOf(path);
    if (allNamed.has(path) || time < began - 1000 || time > ended) continue;
    const index = turns.findLastIndex(({ at, commands }) => commands.length > 0 && at <= time);
    named[index < 0 ? turns.findIndex(({ commands }) => commands.length > 0) : index]?.push(path);
  }
  // A file that it named may have been committed, and then changed again by somebody else.
  const isTouchedSince = [...allNamed].some((path) => now.versions.has(path) && timeOf(path) > ended);
  const committed = isTouchedSince ? committedSinceTime(checkout.git, began) : undefined;
  const versionOf = (path: string, at: number): string =>
    timeOf(path) > ended && (committed?.get(path) ?? 0) > at - 1000 ? "" : (now.versions.get(path) ?? "");

  const switched = headEvents(checkout).findLast(
    ({ kind, time }) => kind === "switched" && time > began && time < ended - MINUTE,
  );
  const noted = [switched?.kind === "switched" ? switched.to : undefined, transcript.branch].find(
    (name) => name !== undefined && lives.has(name),
  );
  const branch = noted ?? checkout.branch;
  const position = { ...positionIn(checkout, branch), branchStart: lives.get(branch)?.start };
  const storedEnds = new Map(stored ? turnsOf(stored).map(({ id, end }) => [id, end]) : []);
  const events = turns.flatMap(({ at, endedAt, ending }, index): JournalEvent[] => {
    const id = checksum(`${conversationKey(conversation)} ${at} ${index}`);
    const files = [...new Set(named[index])].map((path): [string, string] => [path, versionOf(path, at)]);
    const end = Math.max(endedAt, at + 1);
    const seen = storedEnds.get(id);
    return [
      { kind: "prompt", id, order: at, position, at, clock: at },
      // An earlier look was nearer in time, and its snapshot may hold what has since been lost.
      seen?.at === endedAt && seen.ending === ending
        ? seen
        : {
            kind: "stop",
            turn: id,
            order: end,
            position,
            snapshot: seen?.snapshot,
            ending,
            files,
            asOf: NOW,
            at: endedAt,
            clock: Math.max(endedAt, file.modifiedAt * Number(index === turns.length - 1)),
          },
    ];
  });
  const about: JournalEvent = {
    kind: "conversation",
    transcript: file.path,
    isScripted: transcript.isScripted,
    at: began,
    clock: began,
  };
  // Its own `continue` was written down at the time, unless a sandbox kept it from the vault.
  const said = stored?.events.filter(({ kind }) => kind === "joined" || kind === "noted") ?? [];
  return { name: journalName(conversation, ""), conversation, events: [about, ...events, ...said], transcript };
}

/** Stores the journals that were made for a thread, so that its ID works in every command, and keeps its files. */
export function storeAdopted(work: Work, thread: Thread, keeps: Keeps): void {
  const unstored = thread.turns.filter(({ end }) => end?.asOf === NOW);
  if (unstored.length === 0 || !keeps.hooks) return;
  const { order, now } = lookAtWorktree(work, keeps);
  const last = thread.turns.findLast(({ files }) => files.size > 0);
  if (last?.end?.asOf === NOW && last.branch === work.checkout.branch && thread.uncommitted.length > 0)
    last.snapshot = last.end.snapshot = now.id;
  for (const journal of new Set(unstored.map((turn) => turn.journal))) {
    for (const event of journal.events) if (event.kind === "stop" && event.asOf === NOW) event.asOf = order;
    replaceJournal(work.store, journal);
  }
}
