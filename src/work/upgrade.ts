// Converts what earlier releases kept in the vault, once. No other file reads those formats. Each step can be taken
// again, and the old files go last, so that an interrupted run, or two at once, lose nothing.
import { basename, dirname, join } from "node:path";
import { conversationKey, isHost, type Conversation, type Todo, type TurnEnding } from "../base/conversation";
import { errorMessage } from "../base/failure";
import { checksum, isJsonObject, parseJsonObject } from "../base/text";
import type { TreeState } from "../base/tree-state";
import { shortVersion } from "../code/capture";
import { assemble, MANIFEST, parseManifest, storeParcel } from "../code/parcel";
import { compare, filesByPath, putSnapshot, snapshotsOfHeaders, type Snapshot } from "../code/snapshot";
import { rootOfWorktree, worktreeKey, worktreeKeys } from "../git/worktrees";
import {
  agentsPath,
  appendToJournal,
  journalName,
  readJournal,
  readJournals,
  replaceJournal,
  replaceWords,
  type Entry,
  type JournalEvent,
  type KeptWords,
} from "../store/journal";
import { markRecord } from "../store/objects";
import { forgottenAt, indexFolder, markTakenOver } from "../store/vault";
import type { Store, Workspace } from "../store/workspace";
import { discard, listFolder, readIfFit, readJsonFile, removeFile } from "../system/files";
import { startOfBranch } from "./branches";
import type { Grouped } from "./group";
import { COMMITTED, type RecordStep, type Step } from "./thread";
import { promptHash } from "./turns";

/** A line of a version 1 journal, whose keys depend on its `kind`. All else that was kept is first put as such lines. */
interface OldLine {
  kind: string;
  at: number;
  id?: string;
  text?: string;
  why?: TurnEnding;
  branch?: string;
  transcript?: string;
  paths?: string[];
  works?: string[];
  isWhole?: boolean;
  todos?: (Partial<Todo> & { id: string })[];
  changes?: { branch: string; path: string; now: string; isCommitted?: boolean }[];
  from?: { tree: TreeState };
  to?: { tree: TreeState };
  snapshot?: Snapshot;
}

interface OldEvent extends OldLine {
  /** The name of the journal that it goes into. */
  name: string;
  conversation: Conversation | undefined;
  worktree: string;
  /** What named its journal's unrecorded work in a command. */
  workId?: string;
  /** When its turn began. Sorting by this keeps a turn together, though the clock was set back in it. */
  turnAt?: number;
}

/** The first release kept a session file, which has the code on both sides of each turn. */
interface OldStint {
  branch: string;
  spells: { from: OldLook; stop?: OldLook; open?: { at: number } }[];
  message?: { at: number; text: string };
}
type OldLook = { at: number; snapshot: TreeState };

interface NewTurn extends Pick<OldEvent, "at" | "worktree" | "branch"> {
  id: string;
  thread?: string;
  named: string[];
  files: Map<string, string>;
  words: Omit<KeptWords, "turn">;
  end?: { at: number; ending?: TurnEnding; snapshot?: string };
}

type ReadSteps = () => Grouped & { records: RecordStep[] };

const MAX_BYTES = 64 * 1024 * 1024;
const OF_A_TURN = ["prompt", "tool", "turn", "earlier", "stop", "message", "plan", "summary", "todos", "snapshot"];
const OLD_FOLDERS = ["snapshots", "continued", "agents/sessions", "agents/claims", "agents/running"];

const byTime = (left: OldLine, right: OldLine): number => left.at - right.at;

export function upgradeVault(workspace: Workspace, read: ReadSteps): void {
  const { world, store } = workspace;
  const pathsIn = (folder: string): string[] => listFolder(folder).map((name) => join(folder, name));
  try {
    const { records } = read();
    const journals = pathsIn(agentsPath(store, "journals")).filter((path) => path.endsWith(".jsonl"));
    const lines = [...pathsIn(agentsPath(store, "sessions")), ...journals].flatMap(readOldJournal);
    const firstLines = [...new Map(lines.toReversed().map((line) => [line.name, line])).values()];
    const snapshots = pathsIn(join(store.vault, "snapshots")).sort();
    const events = [...lines, ...snapshots.flatMap((path) => convertSnapshot(workspace, path, records, firstLines))];
    const byJournal = new Map(events.map(({ name }) => [name, [] as OldEvent[]]));
    events.sort((left, right) => (left.turnAt ?? left.at) - (right.turnAt ?? right.at));
    for (const event of events) byJournal.get(event.name)?.push(event);
    for (const ofJournal of byJournal.values()) convertJournal(workspace, ofJournal, records);
    const marks = pathsIn(join(store.vault, "continued")).flatMap(pathsIn).map(readOldMark);
    convertContinued(store, [...marks, ...lines.filter(({ kind }) => kind === "continued")].sort(byTime), read);

    // A committed record used to count as the user's own. It stays so where they have written on in its thread.
    const lastOwn = new Map(records.flatMap(({ teammate, thread }, at) => (teammate ? [] : [[thread, at]])));
    const earlier = records.filter(({ thread }, at) => at < (lastOwn.get(thread) ?? 0));
    const taken = earlier.flatMap(({ id, teammate }) => (teammate === COMMITTED ? id : []));
    markTakenOver(store, taken);

    journals.forEach(removeFile);
    for (const name of [...OLD_FOLDERS, "worktree/hashes.json"]) discard(join(store.vault, name));
    for (const path of pathsIn(indexFolder(store))) if (basename(path) !== "records") discard(path);
  } catch (error) {
    world.warn(`could not convert what an earlier release kept (${errorMessage(error)}); the next command tries again`);
  }
}

function readOldJournal(path: string): OldEvent[] {
  const text = readIfFit(path, MAX_BYTES)?.toString() ?? "";
  const [header, ...rows] = text.split("\n").map(parseJsonObject).filter(isJsonObject);
  const { schema_version: version, host, id, worktree, stints } = header ?? {};
  if (version !== 1 || !isHost(host) || typeof id !== "string" || typeof worktree !== "string") return [];
  const made: object[] = Array.isArray(stints) ? (stints as OldStint[]).flatMap(linesOfStint) : rows;
  const lines = (made as OldLine[]).filter(({ at }) => typeof at === "number");
  if (stints) lines.sort(byTime);
  const [conversation, workId] = [{ host, id }, /(\w+)\.jsonl?$/.exec(path)?.[1]];
  const name = journalName(conversation, worktree);
  let branch = lines.find((line) => line.branch)?.branch;
  let turnAt: number | undefined;
  return lines.map((line) => {
    branch = line.branch ?? branch;
    if (turnAt === undefined || line.kind === "prompt") turnAt = line.at;
    return { ...line, name, conversation, worktree, workId, branch, turnAt };
  });
}

/** A line for a stop or a message that the stint does not have gets no time, and so is passed over. */
function linesOfStint({ branch, spells, message }: OldStint): Partial<OldLine>[] {
  const lines = spells.flatMap(({ from, stop, open }): Partial<OldLine>[] => [
    { kind: "prompt", at: stop && from.at },
    { kind: "earlier", at: stop?.at, from: { tree: from.snapshot }, to: stop && { tree: stop.snapshot } },
    { kind: "stop", at: stop?.at, why: "done" },
    { kind: "prompt", at: open?.at },
  ]);
  return [...lines, { kind: "message", ...message }].map((line) => ({ ...line, branch }));
}

/** A record's snapshot is tied to it. A turn's, or one whose record is lost, becomes an event. */
function convertSnapshot(
  { store, checkout }: Workspace,
  path: string,
  records: RecordStep[],
  firstLines: OldEvent[],
): OldEvent | [] {
  const [, time, source, record, turn] = /^(\d+)\.(\w+)\.(?:note\.([\w.-]+)|turn\.(\w+))$/.exec(basename(path)) ?? [];
  const read = (part: string): Buffer | undefined => readIfFit(join(path, part), MAX_BYTES);
  const manifest = time && parseManifest(read(MANIFEST) ?? Buffer.alloc(0));
  if (!manifest) return [];
  const [at, snapshot] = [Number(time), storeParcel(store, checkout.git, assemble(manifest, read))];
  if (record !== undefined) {
    markRecord(store, { record, order: at, snapshot: putSnapshot(store, snapshot) });
    if (records.some(({ id }) => id === record) || forgottenAt(store, record) !== undefined) return [];
  }
  // Its journal may have expired before it.
  const owner = firstLines.find(({ conversation }) => conversation && checksum(conversationKey(conversation)) === turn);
  const isSource = (key: string): boolean => checksum(rootOfWorktree(store.commonDir, key) ?? "") === source;
  const worktree = worktreeKeys(store.commonDir).find(isSource) ?? owner?.worktree ?? worktreeKey(checkout);
  const { name = `turn-${turn ?? checksum(path)}`, conversation } = owner ?? {};
  const id = checksum(basename(path));
  return { kind: "snapshot", at, id, snapshot, branch: manifest.branch, name, conversation, worktree };
}

function turnsOfOld({ checkout: { git }, store }: Workspace, events: readonly OldEvent[]): NewTurn[] {
  const turns: NewTurn[] = [];
  const todos = new Map<string, Todo>();
  for (const event of events.filter(({ kind }) => OF_A_TURN.includes(kind))) {
    const { kind, at, text, worktree, branch, snapshot, from, to, changes = [], workId } = event;
    const last = turns.findLast((each) => each.worktree === worktree);
    const isRepeat = !last?.end && text !== undefined && last?.words.prompts?.[0]?.text === text;
    const isNew = !last || (kind === "prompt" && !isRepeat) || (snapshot && last.end?.snapshot);
    const id = checksum(`${event.name} ${turns.length}`);
    // The old ID of its work is the start of its thread's.
    const isFirst = workId && !turns.some(({ thread }) => thread?.startsWith(workId));
    const thread = isFirst ? (workId + id).slice(0, 16) : undefined;
    const turn: NewTurn = isNew ? { id, at, worktree, branch, thread, named: [], files: new Map(), words: {} } : last;
    if (isNew) turns.push(turn);

    if (kind === "prompt" && text) turn.words.prompts = [{ kind: "prompt", text }];
    if (kind === "message") turn.words.reply = text;
    if (kind === "plan" || kind === "summary") turn.words[kind] = text;
    if (event.isWhole) todos.clear();
    for (const { id, ...todo } of event.todos ?? [])
      todos.set(id, { text: "", isDone: false, ...todos.get(id), ...todo });
    if (kind === "todos") turn.words.todos = [...todos.values()];
    turn.named.push(...(event.paths ?? []));
    for (const { path, now, isCommitted } of changes) turn.files.set(path, isCommitted ? "" : now.slice(0, 12));
    if (from && to) {
      const [before, after] = snapshotsOfHeaders(git, [from.tree, to.tree]) as [Snapshot, Snapshot];
      const files = filesByPath(after);
      for (const path of compare(git, before, after).differences.keys())
        turn.files.set(path, shortVersion(files.get(path)));
    }
    if (kind === "turn" || kind === "earlier")
      Object.assign(turn, { end: turn.end ?? { at }, branch: changes.at(-1)?.branch ?? branch });
    if (kind === "stop") turn.end = { ...turn.end, at, ending: event.why ?? turn.end?.ending ?? "interrupted" };
    if (!snapshot) continue;
    // A snapshot keeps its ID. One that has no turn left to take it is a turn of its own.
    for (const file of isNew ? snapshot.files : []) turn.files.set(file.path, shortVersion(file));
    turn.id = event.id ?? id;
    turn.end = { at, ending: last ? last.end?.ending : "done", ...turn.end, snapshot: putSnapshot(store, snapshot) };
  }
  return turns;
}

function convertJournal(workspace: Workspace, old: OldEvent[], records: readonly RecordStep[]): void {
  const { store, checkout } = workspace;
  const { name, conversation, at: lastAt } = old.at(-1) as OldEvent;
  // A hook of this release may have written to it since an earlier run was interrupted.
  if (readJournals(store, { prefix: `${name}.` }).length > 0) return;
  const events: JournalEvent[] = [];
  const add = (at: number, entry: Entry): unknown => events.push({ ...entry, at, clock: at });
  const transcript = old.findLast((event) => event.transcript)?.transcript;
  // `continue` also wrote a journal for a conversation without hooks, whose turns only its transcript has.
  const isHooked = old.some(({ kind }) => kind === "settings" || kind === "earlier");
  add(lastAt, { kind: "conversation", transcript, isHooked });
  for (const { kind, id, at } of old) if (kind === "noted" && id) add(at, { kind, id });
  // A conversation's `done` ended its unrecorded work with a record that is a thread of its own.
  const key = conversation ? conversationKey(conversation) : name;
  const closings = records.filter(
    (each) => each.kind === "done" && each.conversation === key && each.thread === each.id,
  );
  const turns = turnsOfOld(workspace, old);
  let order = 0;
  for (const { id, at, worktree, branch = checkout.branch, thread: own, named, files, words, end } of turns) {
    const root = rootOfWorktree(store.commonDir, worktree) ?? store.root;
    const position = { worktree, root, branch, branchStart: startOfBranch(checkout, branch) };
    const hash = words.prompts?.[0] && promptHash(words.prompts[0].text);
    const thread = closings.find((closing) => at <= closing.at + 999)?.thread ?? own;
    add(at, { kind: "prompt", id, order: (order = Math.max(order + 1, at)), position, hash, thread });
    add(at, { kind: "tool", paths: named });
    if (!end) continue;
    order = Math.max(order + 1, end.at);
    add(end.at, { ...end, kind: end.ending ? "stop" : "seen", turn: id, order, position, files: [...files] });
  }
  const words = turns.flatMap(({ id, words }) => (Object.keys(words).length > 0 ? { turn: id, ...words } : []));
  replaceWords(store, { name, conversation, events }, words);
  replaceJournal(store, { name, conversation, events });
}

/** That a conversation or a person continued a record was a small file, in a folder named for the worktree. */
function readOldMark(path: string): OldEvent {
  const { conversation: key, record, at } = readJsonFile(path, MAX_BYTES) ?? {};
  const [, host, id = ""] = /^(\w+):(.*)$/s.exec(String(key)) ?? [];
  const conversation = isHost(host) ? { host, id } : undefined;
  const gitDir = decodeURIComponent(basename(dirname(path)));
  const worktree = gitDir.replaceAll("\\", "/").replace(/^git\/?/, "");
  return { kind: "continued", at: Number(at), id: String(record), name: "", conversation, worktree };
}

/** Each event names the record that was continued, or the conversation whose unrecorded work was. */
function convertContinued(store: Store, events: readonly OldEvent[], read: ReadSteps): void {
  let steps: Step[] | undefined;
  for (const { conversation, worktree, at, id, works } of events) {
    steps ??= read().threads.flatMap((thread) => thread.steps);
    const isMeant = (step: Step): boolean =>
      step.kind === "turn" ? step.conversation === (works?.[0] ?? "") && step.prompt.at <= at : step.id === id;
    const [step] = steps.filter(isMeant).sort((left, right) => right.order - left.order);
    // The tool hook also left a mark for each record that the conversation wrote itself.
    if (!step || step.kind === "done" || (conversation && step.conversation === conversationKey(conversation)))
      continue;
    const journal = readJournal(store, conversation, worktree);
    if (journal.events.some((event) => event.kind === "joined" && event.at === at)) continue;
    const order = Math.max(at + 0.5, step.order);
    appendToJournal(store, journal, at, [{ kind: "joined", order, thread: step.thread }]);
    steps = undefined;
  }
}
