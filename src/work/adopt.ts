// With no set-up there are no journals. This makes, from a host's transcript, the one that its hooks would have kept.
import { statSync } from "node:fs";
import { join } from "node:path";
import {
  callerKey,
  conversationKey,
  HOSTS,
  type Caller,
  type Host,
  type Transcript,
  type TurnWords,
} from "../base/conversation";
import { errorMessage, orElse } from "../base/failure";
import { checksum } from "../base/text";
import { MINUTE } from "../base/time";
import { remembering } from "../base/world";
import { capture, type Capture } from "../code/capture";
import { headEvents } from "../git/branches";
import { committedSinceTime } from "../git/snapshot-commits";
import type { TranscriptFile } from "../hosts/reader";
import { findTranscripts } from "../hosts/transcripts";
import { journalName, replaceJournal, type Journal, type JournalEvent } from "../store/journal";
import { keepsOf } from "../store/policy-file";
import { modifiedAt } from "../system/files";
import { findStep, readWorkAsStored, type Work } from "./read";
import type { Thread, Turn } from "./thread";
import { takeSnapshot, positionIn } from "./turn-changes";
import { journalKey, turnsOf } from "./turns";
import { pathInWorktree, readWorktreeTranscript } from "./words";

interface TranscriptSearch {
  /** Only this host's transcripts. */
  from?: Host;
  /** Read all of them, and not only as many as it takes to find the work in hand. */
  isThorough?: boolean;
  /** An ID that must be found. */
  reference?: string;
}

/** After the newest transcript that has work in it, so many more are read, for `continue` to name their threads. */
const FURTHER = 3;
/** Where none has work, the search ends after so many conversations that a person held, or so many bytes. */
const MAX_READ = 40;
const MAX_READ_BYTES = 128 * 1024 * 1024;
/** The `asOf` of a turn that is not yet stored. */
const NOW = Number.MAX_SAFE_INTEGER;

type Adopted = Journal & { transcript: Transcript };

/** The same work, with the conversations of this worktree that no hook saw. Nothing is stored: see `storeAdopted`. */
export function withTranscripts(work: Work, search: TranscriptSearch, now?: Capture): Work {
  const { isThorough, reference } = search;
  let { caller } = work;
  const found: Adopted[] = [];
  const isMissing = (id: string | undefined): boolean =>
    id !== undefined && !found.some((each) => hasTurn(each, id)) && !threadNamed(work, id);
  const continued = new Set<string | undefined>();
  let [left, bytes] = [MAX_READ, 0];
  for (const file of unhookedTranscripts(work, search)) {
    const isEnough =
      (left <= 0 && ![...continued].some(isMissing)) || (found.length > FURTHER && bytes > MAX_READ_BYTES);
    if (isEnough && !isThorough && !isMissing(reference)) break;
    bytes += statSync(file.path, { throwIfNoEntry: false })?.size ?? 0;
    const transcript = readOrWarn(work, file);
    const last = transcript?.turns.at(-1);
    if (!transcript || !last) continue;
    const journal = journalFrom(work, file, transcript, (now ??= capture(work)));
    found.push(journal);
    for (const turn of transcript.turns) continued.add(turn.continued);
    // A host that gives its shell no id: the caller is the conversation of that host that is in a turn now.
    const isInTurn = last.ending === undefined && Date.now() - file.modifiedAt < 5 * MINUTE;
    if (caller.host === file.host && !caller.conversation && isInTurn)
      caller = { host: file.host, conversation: journal.conversation };
    if (callerKey(caller) === journalKey(journal)) continue;
    // However many times a script has asked "are you back?", the conversation before that is found.
    if (!transcript.isScripted || left <= FURTHER) left--;
    const isCutOff = !transcript.isScripted && last.ending !== "done" && last.ending !== "interrupted";
    const isWork = ({ branch, files }: Turn): boolean =>
      (isCutOff && branch === work.checkout.branch) || [...files.values()].some(Boolean);
    if (turnsOf(journal).some(isWork)) left = Math.min(left, FURTHER);
  }
  const isWanted = (journal: Journal): boolean =>
    hasTurn(journal, reference) || work.journals.some(({ name }) => name === journal.name);
  const adopted = found.filter((each) => isWanted(each) || !found.some((other) => isForkOf(other, each)));
  return adopted.length > 0 ? withJournals(work, adopted, caller) : work;
}

function unhookedTranscripts(work: Work, { from, reference }: TranscriptSearch): TranscriptFile[] {
  const isHooked = ({ events }: Journal): boolean =>
    events.some((event) => event.kind === "conversation" && event.isHooked);
  const hooked = new Set(work.journals.filter(isHooked).map(({ name }) => name));
  // Asking OpenCode means starting it, so that is done only when one of its conversations ran a command of ours.
  const isOpenCodes = (journal: Journal): boolean =>
    journal.conversation?.host === "opencode" &&
    !isHooked(journal) &&
    turnsOf(journal).every(({ worktree }) => worktree);
  const hosts = work.journals.some(isOpenCodes) ? HOSTS : undefined;
  // Only a conversation that went on after a thread's newest step can have taken that thread further.
  const since = Math.min(threadNamed(work, reference)?.newest.at ?? 0, Date.now()) - MINUTE;
  const files = findTranscripts(work.store.root, work.world.env, from ? [from] : hosts, since);
  return files.filter((file) => !hooked.has(journalName(file, "")));
}

function withJournals(work: Work, adopted: Adopted[], caller: Caller): Work {
  const reread = (): Work => readWorkAsStored(work, { caller, journals: [...work.journals, ...adopted] });
  let result = reread();
  // Each `continue ID` is replayed, oldest first: an earlier one changes which thread a later ID names.
  const joins = adopted
    .flatMap(({ events, transcript }) => transcript.turns.map(({ at, continued }) => ({ events, at, continued })))
    .sort((one, other) => one.at - other.at);
  for (const { events, at, continued } of joins) {
    const thread = threadNamed(result, continued)?.id;
    if (!thread || events.some((event) => event.kind === "joined" && event.thread === thread)) continue;
    events.push({ kind: "joined", order: at + 0.5, thread, at, clock: at });
    result = reread();
  }
  return result;
}

function readOrWarn(work: Work, file: TranscriptFile): Transcript | undefined {
  try {
    return readWorktreeTranscript(work, file, [work.store.root]);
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

export function threadNamed(work: Work, reference: string | undefined): Thread | undefined {
  return reference === undefined ? undefined : orElse(undefined, () => findStep(work, reference).thread);
}

function journalFrom(work: Work, file: TranscriptFile, transcript: Transcript, now: Capture): Adopted {
  const { checkout, lives } = work;
  const { host, id, turns, isScripted } = transcript;
  const name = journalName(file, "");
  const began = turns[0]?.at ?? 0;
  const ended = Math.max(turns.at(-1)?.endedAt ?? 0, file.modifiedAt);
  const switches = headEvents(checkout).flatMap((event) =>
    event.kind === "switched" && event.time > began && event.time < ended ? event.to : [],
  );
  const branch = [switches.at(-1), transcript.branch].find((each) => each && lives.has(each)) ?? checkout.branch;
  const position = { ...positionIn(checkout, branch), branchStart: lives.get(branch)?.start };
  const changes = changesOfTurns(work, turns, now, ended + MINUTE);
  const stored = work.journals.find((journal) => journal.name === name)?.events ?? [];
  const storedEnds = new Map(
    stored.flatMap((event) => (event.kind === "stop" || event.kind === "seen" ? [[event.turn, event]] : [])),
  );

  const events: JournalEvent[] = [{ kind: "conversation", transcript: file.path, isScripted, at: began, clock: began }];
  for (const [index, { at, endedAt, ending }] of turns.entries()) {
    const turn = checksum(`${conversationKey(file)} ${at} ${index}`);
    events.push({ kind: "prompt", id: turn, order: at, position, at, clock: at });
    const seen = storedEnds.get(turn);
    // An earlier `continue` saw it nearer in time, and its snapshot may hold what has since been lost.
    if (seen?.at === endedAt && seen.ending === ending) events.push(seen);
    else {
      events.push({
        kind: "stop",
        turn,
        order: Math.max(endedAt, at + 1),
        position,
        snapshot: seen?.snapshot,
        ending,
        files: changes[index] ?? [],
        asOf: NOW,
        at: endedAt,
        clock: index < turns.length - 1 ? endedAt : ended,
      });
    }
  }
  // Its own `continue` was written down at the time, unless a sandbox kept it from the vault.
  events.push(...stored.filter(({ kind }) => kind === "joined" || kind === "noted"));
  return { name, conversation: { host, id }, events, transcript };
}

/** Each turn's files, in their present versions. A change after `ended` is not put down to a shell command. */
function changesOfTurns(work: Work, turns: TurnWords[], now: Capture, ended: number): [string, string][][] {
  const { root } = work.store;
  const began = turns[0]?.at ?? 0;
  const timeOf = remembering(
    (path: string) => modifiedAt(join(root, path)) ?? modifiedAt(join(root, path, "..")) ?? ended,
  );
  const pathOf = remembering((path: string) => pathInWorktree(work, root, path) || []);
  const files = turns.map(({ edited }) => new Set(edited.flatMap(pathOf)));
  const named = new Set(files.flatMap((paths) => [...paths]));
  // A command names no file, so the time of an uncommitted one is the only sign.
  const firstRun = turns.findIndex(({ commands }) => commands.length > 0);
  for (const path of firstRun < 0 ? [] : now.versions.keys()) {
    if (named.has(path) || timeOf(path) < began - 1000 || timeOf(path) > ended) continue;
    const lastRun = turns.findLastIndex(({ at, commands }) => commands.length > 0 && at <= timeOf(path));
    files[Math.max(firstRun, lastRun)]?.add(path);
  }
  // A file that it named may have been committed, and then changed again by somebody else.
  const committed = remembering((since: number) => committedSinceTime(work.checkout.git, since));
  const versionOf = (path: string, at: number, version = now.versions.get(path)): string =>
    !version || (timeOf(path) > ended && (committed(began).get(path) ?? 0) > at - 1000) ? "" : version;
  return turns.map(({ at }, index) => Array.from(files[index] ?? [], (path) => [path, versionOf(path, at)]));
}

/** Stores the journals that were made for a thread, so that its ID works in every command, and keeps its files. */
export function storeAdopted(work: Work, thread: Thread): void {
  const unstored = thread.turns.filter(({ end }) => end?.asOf === NOW);
  if (unstored.length === 0 || !keepsOf(work).hooks) return;
  const { order, now } = takeSnapshot(work);
  const last = thread.turns.findLast(({ files }) => files.size > 0);
  if (last?.end?.asOf === NOW && last.branch === work.checkout.branch && thread.uncommitted.length > 0)
    last.snapshot = last.end.snapshot = now.id;
  for (const journal of new Set(unstored.map((turn) => turn.journal))) {
    for (const event of journal.events) if (event.kind === "stop" && event.asOf === NOW) event.asOf = order;
    replaceJournal(work.store, journal);
  }
}
