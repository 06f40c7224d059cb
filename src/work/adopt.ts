import type { TranscriptFile } from "../hosts/transcripts";
// With no set-up there are no journals. This makes, from a host's transcript, the one that its hooks would have kept.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { callerKey, conversationKey, HOSTS, type Caller, type Conversation, type Host } from "../base/conversation";
import { errorMessage } from "../base/errors";
import { checksum } from "../base/text";
import { MINUTE } from "../base/time";
import type { Transcript } from "../base/transcript";
import { capture, type Capture } from "../code/capture";
import { headEvents } from "../git/reflog";
import { committedSinceTime } from "../git/snapshot-commits";
import { findTranscripts, readTranscript } from "../hosts/transcripts";
import { journalName, readWithheld, replaceJournal, type Journal, type JournalEvent } from "../store/journal";
import type { Keeps } from "../store/policy-file";
import { modifiedAt } from "../system/files";
import { lookAtWorktree, positionIn } from "./look";
import { findStep, readWorkAsStored, type Work } from "./read";
import type { Thread } from "./thread";
import { journalKey, turnsOf } from "./turns";
import { pathInWorktree, turnsHere } from "./words";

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
const MAX_READ = 40;
const MAX_READ_BYTES = 128 * 1024 * 1024;

/** The same work, with the conversations of this worktree that no hook saw. Nothing is stored: see `storeAdopted`. */
export function withTranscripts(
  work: Work,
  adopting: Adopting,
  now: Capture = capture(work),
): Work & { caller: Caller } {
  const { world, store, checkout } = work;
  const { from, isThorough, reference } = adopting;
  let { caller } = adopting;
  const stored = new Map(work.journals.map((journal) => [journal.name, journal]));
  const journalOf = (file: Conversation): Journal | undefined => stored.get(journalName(file, ""));
  const files = findTranscripts(store.root, world.env, from ? [from] : namesOpenCode(work) ? HOSTS : undefined);
  const withheld = readWithheld(store);

  const adopted: { journal: Journal; continued: { order: number; reference: string }[] }[] = [];
  const isKnown = (id: string): boolean =>
    adopted.some(({ journal }) => journal.events.some((event) => event.kind === "prompt" && event.id.startsWith(id))) ||
    resolveIn(work, id) !== undefined;
  // Only a conversation that went on after a thread's newest step can have taken that thread further.
  const since = (reference === undefined ? undefined : resolveIn(work, reference)?.newest.at) ?? 0;
  const unhooked = files.filter(
    (file) => !isHooked(journalOf(file)) && file.modifiedAt >= Math.min(since, Date.now()) - MINUTE,
  );
  let further = Infinity;
  let bytes = 0;
  for (const file of unhooked.slice(0, isThorough ? undefined : MAX_READ)) {
    if (!isThorough && reference === undefined && adopted.length > FURTHER && bytes > MAX_READ_BYTES) break;
    bytes += statSync(file.path, { throwIfNoEntry: false })?.size ?? 0;
    const wanted = [reference, ...adopted.flatMap(({ continued }) => continued.map((each) => each.reference))];
    if (!isThorough && further <= 0 && wanted.every((id) => id === undefined || isKnown(id))) break;
    let transcript: Transcript;
    try {
      transcript = readTranscript(file, world.env);
    } catch (error) {
      world.warn(`the transcript ${file.path} cannot be read: ${errorMessage(error)}`);
      continue;
    }
    const until = Math.max(withheld.get("*") ?? 0, withheld.get(conversationKey(file)) ?? 0);
    const turns = turnsHere(transcript, [store.root], store.commonDir).filter(({ at }) => at > until);
    const last = turns.at(-1);
    if (!last) continue;
    // A host that gives its shell no id: the caller is the conversation of that host that is in a turn now.
    const isCaller =
      caller.host === file.host &&
      !caller.conversation &&
      last.ending === undefined &&
      Date.now() - file.modifiedAt < 5 * MINUTE;
    if (isCaller) caller = { host: file.host, conversation: { host: file.host, id: file.id } };
    const journal = journalFrom(work, file, { ...transcript, turns }, now, journalOf(file));
    adopted.push({
      journal,
      continued: turns.flatMap(({ at, continued }) => (continued ? { order: at + 0.5, reference: continued } : [])),
    });
    const isUnfinishedWork =
      turnsOf(journal).some(({ files: changed }) => [...changed.values()].some(Boolean)) ||
      (!transcript.isScripted && last.ending !== "done" && last.ending !== "interrupted");
    if (callerKey(caller) !== journalKey(journal))
      further = Math.min(further - 1, isUnfinishedWork ? FURTHER : Infinity);
  }
  if (adopted.length === 0) return { ...work, caller };

  const reread = (): Work =>
    readWorkAsStored(
      { world, checkout, store },
      { caller, journals: [...work.journals, ...adopted.map(({ journal }) => journal)] },
    );
  let result = reread();
  // Oldest first, since the ID that one was given names a thread only by what those before it did.
  const joins = adopted
    .flatMap(({ journal, continued }) => continued.map((each) => ({ journal, ...each })))
    .sort((left, right) => left.order - right.order);
  for (const { journal, order, reference: id } of joins) {
    const thread = resolveIn(result, id)?.id;
    if (thread === undefined || journal.events.some((event) => event.kind === "joined" && event.thread === thread))
      continue;
    journal.events.push({ kind: "joined", order, thread, at: order, clock: order });
    result = reread();
  }
  return { ...result, caller };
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
  { checkout, store, lives }: Work,
  file: TranscriptFile,
  transcript: Transcript,
  now: Capture,
  stored: Journal | undefined,
): Journal {
  const { turns } = transcript;
  const conversation = { host: file.host, id: file.id };
  const began = turns[0]?.at ?? 0;
  const ended = Math.max(turns.at(-1)?.endedAt ?? 0, file.modifiedAt) + MINUTE;
  const timeOf = (path: string): number =>
    modifiedAt(join(store.root, path)) ?? modifiedAt(dirname(join(store.root, path))) ?? ended;
  const named = turns.map(({ edited }) =>
    edited.flatMap((path) => pathInWorktree(store.root, store.commonDir, path) || []),
  );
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
  const snapshots = new Map(stored ? turnsOf(stored).map(({ id, snapshot }) => [id, snapshot]) : []);
  const events = turns.flatMap(({ at, endedAt, ending }, index): JournalEvent[] => {
    const id = checksum(`${conversationKey(conversation)} ${at} ${index}`);
    const files = [...new Set(named[index])].map((path): [string, string] => [path, versionOf(path, at)]);
    const end = Math.max(endedAt, at + 1);
    return [
      { kind: "prompt", id, order: at, position, at, clock: at },
      {
        kind: "stop",
        turn: id,
        order: end,
        position,
        snapshot: snapshots.get(id),
        ending,
        files,
        asOf: Number.MAX_SAFE_INTEGER,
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
  const journals = new Set(thread.turns.flatMap(({ journal }) => (journal.transcript ? journal : [])));
  if (journals.size === 0 || !keeps.hooks) return;
  const { order, now } = lookAtWorktree(work, keeps);
  const last = thread.turns.findLast(({ files }) => files.size > 0);
  if (last?.end && last.journal.transcript && last.branch === work.checkout.branch && thread.uncommitted.length > 0)
    last.snapshot = last.end.snapshot = now.id;
  for (const journal of journals) {
    for (const event of journal.events) if (event.kind === "stop") event.asOf = order;
    replaceJournal(work.store, journal);
  }
}
