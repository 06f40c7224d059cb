// Converts what earlier releases kept in the vault, once. No other file knows those formats. Each step can be taken
// again, and the old files go last, so that an interrupted run, or two at once, lose nothing.
import { join } from "node:path";
import { conversationKey, isHost, type Conversation, type Todo, type TurnEnding } from "../base/conversation";
import { errorMessage } from "../base/failure";
import { checksum, parseJsonObject } from "../base/text";
import type { TreeState } from "../base/tree-state";
import { shortVersion } from "../code/capture";
import { assemble, MANIFEST, parseManifest, storeParcel } from "../code/parcel";
import { compare, filesByPath, putSnapshot, snapshotsOfHeaders, type Snapshot } from "../code/snapshot";
import type { Checkout } from "../git/checkout";
import { rootOfWorktree, worktreeKey } from "../git/worktrees";
import {
  agentsPath,
  appendToJournal,
  journalName,
  readJournal,
  readJournals,
  replaceJournal,
  replaceWords,
  type Journal,
  type JournalEvent,
  type KeptWords,
} from "../store/journal";
import { markRecord } from "../store/objects";
import { forgottenAt, indexFolder, markTakenOver } from "../store/vault";
import type { Store, Workspace } from "../store/workspace";
import { discard, listFolder, readJsonFile, readPlainFile, removeFile } from "../system/files";
import { startOfBranch } from "./branches";
import type { Grouped } from "./group";
import { COMMITTED, type RecordStep } from "./thread";
import { promptHash } from "./turns";

/** A line of a version 1 journal. Its keys depend on its `kind`. */
interface OldEvent {
  kind: string;
  at: number;
  clock?: number;
  text?: string;
  id?: string;
  why?: TurnEnding;
  branch?: string;
  transcript?: string;
  paths?: string[];
  works?: string[];
  isWhole?: boolean;
  todos?: (Partial<Todo> & { id: string })[];
  changes?: { branch: string; path: string; now: string; isCommitted?: boolean }[];
  from?: { branch: string; tree: TreeState };
  to?: { branch: string; tree: TreeState };
}

interface OldJournal {
  conversation: Conversation;
  worktree: string;
  /** What named its unrecorded work in a command. */
  id: string;
  events: OldEvent[];
}

interface OldSession {
  stints: {
    branch: string;
    spells: { from: OldLook; stop?: OldLook; open?: { at: number } }[];
    message?: { at: number; text: string };
  }[];
}
type OldLook = { at: number; snapshot: TreeState };

interface TurnSnapshot {
  /** What named it to `restore`. */
  id: string;
  owner: string;
  source: string;
  takenAt: number;
  branch: string;
  snapshot: Snapshot;
}

interface NewTurn {
  id: string;
  at: number;
  endedAt?: number;
  ending?: TurnEnding;
  worktree: string;
  branch: string;
  thread?: string;
  named: string[];
  files: Map<string, string>;
  snapshot?: string;
  words: Omit<KeptWords, "turn">;
}

/** Reads the steps as they are stored by now. */
type ReadSteps = () => Grouped & { records: RecordStep[] };

const MAX_BYTES = 64 * 1024 * 1024;

export function upgradeVault(workspace: Workspace, read: ReadSteps): void {
  const { world, store } = workspace;
  try {
    const old = readOldJournals(store);
    const { records } = read();
    convertJournals(workspace, old, convertSnapshots(workspace, records), records);
    convertContinued(store, old, read);
    takeOverContinued(store, read().records);
    for (const name of listFolder(agentsPath(store, "journals")))
      if (name.endsWith(".jsonl")) removeFile(agentsPath(store, "journals", name));
    const folders = [
      "snapshots",
      "continued",
      "agents/sessions",
      "agents/claims",
      "agents/running",
      "worktree/hashes.json",
    ];
    for (const name of folders) discard(join(store.vault, name));
    for (const name of listFolder(indexFolder(store))) if (name !== "records") discard(join(indexFolder(store), name));
  } catch (error) {
    world.warn(
      `could not convert what an earlier release kept (${errorMessage(error)}); it is left as it is, and the next command tries again`,
    );
  }
}

/** Marks the records' snapshots, and returns the others, oldest first. One whose record is lost passes for a turn's. */
function convertSnapshots({ store, checkout }: Workspace, records: readonly RecordStep[]): TurnSnapshot[] {
  const folder = join(store.vault, "snapshots");
  return listFolder(folder)
    .sort()
    .flatMap((name) => {
      const [, time, source = "", owner = "", record] = /^(\d+)\.(\w+)\.(note\.([\w.-]+)|turn\.\w+)$/.exec(name) ?? [];
      const read = (part: string): Buffer | undefined => {
        const file = readPlainFile(join(folder, name, part), MAX_BYTES);
        if (file.kind === "unreadable" && file.isSystemFailure) throw new Error(file.why);
        return file.kind === "read" ? file.bytes : undefined;
      };
      const manifest = time === undefined ? undefined : parseManifest(read(MANIFEST) ?? Buffer.alloc(0));
      if (!manifest) return [];
      const snapshot = storeParcel(store, checkout.git, assemble(manifest, read));
      const id = putSnapshot(store, snapshot);
      if (record !== undefined) markRecord(store, { record, order: Number(time), snapshot: id });
      if (
        record !== undefined &&
        (records.some((each) => each.id === record) || forgottenAt(store, record) !== undefined)
      )
        return [];
      const turnOwner = record === undefined ? owner : `turn.${checksum(owner)}`;
      return { id: checksum(name), owner: turnOwner, source, takenAt: Number(time), branch: manifest.branch, snapshot };
    });
}

function readOldJournals(store: Store): OldJournal[] {
  const files = ["sessions", "journals"].flatMap((folder) =>
    listFolder(agentsPath(store, folder)).map((name) => [folder, name] as const),
  );
  return files.flatMap(([folder, name]) => {
    const file = /\.jsonl?$/.test(name) ? readPlainFile(agentsPath(store, folder, name), MAX_BYTES) : undefined;
    if (file?.kind === "unreadable" && file.isSystemFailure) throw new Error(file.why);
    const [header, ...rows] =
      file?.kind === "read"
        ? file.bytes
            .toString()
            .split("\n")
            .map(parseJsonObject)
            .filter((row) => row !== undefined)
        : [];
    const { schema_version: version, host, id, worktree } = header ?? {};
    if (version !== 1 || !isHost(host) || typeof id !== "string" || typeof worktree !== "string") return [];
    const events =
      folder === "sessions"
        ? eventsOfSession(header as unknown as Partial<OldSession>)
        : (rows as unknown as OldEvent[]);
    return {
      conversation: { host, id },
      worktree,
      id: /(\w+)\.jsonl?$/.exec(name)?.[1] ?? "",
      events: events.filter(({ at }) => typeof at === "number"),
    };
  });
}

/** The first release kept a session file, which has the code on both sides of each turn. */
function eventsOfSession({ stints }: Partial<OldSession>): OldEvent[] {
  const events = (Array.isArray(stints) ? stints : []).flatMap(({ branch, spells, message }): OldEvent[] => [
    ...spells.flatMap(({ from, stop, open }): OldEvent[] => [
      { kind: "code", at: from.at, branch },
      ...(stop
        ? [
            { kind: "prompt", at: from.at },
            {
              kind: "earlier",
              at: stop.at,
              from: { branch, tree: from.snapshot },
              to: { branch, tree: stop.snapshot },
            },
            { kind: "stop", at: stop.at, why: "done" as const },
          ]
        : []),
      ...(open ? [{ kind: "prompt", at: open.at }] : []),
    ]),
    ...(message ? [{ kind: "message", ...message }] : []),
  ]);
  return events.sort((left, right) => left.at - right.at);
}

function convertJournals(
  workspace: Workspace,
  old: readonly OldJournal[],
  snapshots: readonly TurnSnapshot[],
  records: readonly RecordStep[],
): void {
  const { store, checkout } = workspace;
  const unclaimed = new Set(snapshots);
  for (const name of new Set(old.map(({ conversation, worktree }) => journalName(conversation, worktree)))) {
    const parts = old.filter(({ conversation, worktree }) => journalName(conversation, worktree) === name);
    const { conversation, worktree } = parts[0] as OldJournal;
    const key = conversationKey(conversation);
    const turns = parts.flatMap((part) => turnsOfOld(checkout, part)).sort((left, right) => left.at - right.at);
    for (const each of snapshots.filter(({ owner }) => owner === `turn.${checksum(key)}`)) {
      const turn = turns.findLast(({ at }) => at <= each.takenAt);
      if (!turn || turn.snapshot !== undefined)
        turns.splice(turn ? turns.indexOf(turn) + 1 : 0, 0, {
          ...turnOfSnapshot(store, each, worktree),
          ending: turn?.ending,
        });
      else
        Object.assign(turn, {
          id: each.id,
          snapshot: putSnapshot(store, each.snapshot),
          endedAt: turn.endedAt ?? each.takenAt,
        });
      unclaimed.delete(each);
    }
    // A conversation's `done` ended its unrecorded work with a record that is a thread of its own.
    for (const { kind, id, thread, at, conversation: writer } of records.toReversed()) {
      if (kind === "done" && writer === key && thread === id)
        for (const turn of turns) if (turn.at <= at + 999) turn.thread = thread;
    }
    const events = parts.flatMap((part) => part.events);
    const last = events.at(-1)?.at ?? 0;
    const about = {
      kind: "conversation",
      transcript: events.findLast(({ transcript }) => transcript)?.transcript,
      isHooked: events.some(({ kind }) => kind === "settings" || kind === "earlier"),
      at: last,
      clock: last,
    } as const;
    const noted = events.flatMap(({ kind, id, at }): JournalEvent | [] =>
      kind === "noted" && id ? { kind, id, at, clock: at } : [],
    );
    writeConverted(workspace, { name, conversation, events: [about, ...noted] }, turns);
  }
  // Their journal has gone before them.
  const roots = new Map(
    ["", ...listFolder(join(store.commonDir, "worktrees")).map((each) => `worktrees/${each}`)].map((key) => [
      checksum(rootOfWorktree(store.commonDir, key) ?? ""),
      key,
    ]),
  );
  for (const owner of new Set(Array.from(unclaimed, (each) => each.owner))) {
    const turns = [...unclaimed].flatMap((each) =>
      each.owner === owner ? turnOfSnapshot(store, each, roots.get(each.source) ?? worktreeKey(checkout)) : [],
    );
    writeConverted(workspace, { name: owner.replace(".", "-"), conversation: undefined, events: [] }, turns);
  }
}

function turnOfSnapshot(store: Store, { id, takenAt: at, branch, snapshot }: TurnSnapshot, worktree: string): NewTurn {
  const files = new Map(snapshot.files.map((file) => [file.path, shortVersion(file)]));
  return {
    id,
    at,
    endedAt: at,
    ending: "done",
    worktree,
    branch,
    named: [],
    files,
    snapshot: putSnapshot(store, snapshot),
    words: {},
  };
}

function turnsOfOld({ git, branch: out }: Checkout, { conversation, worktree, id, events }: OldJournal): NewTurn[] {
  const turns: NewTurn[] = [];
  const todos = new Map<string, Todo>();
  let branch = events.find((event) => event.branch)?.branch ?? out;
  for (const event of events) {
    const { kind, at, text } = event;
    branch = event.branch ?? branch;
    if (!["prompt", "tool", "turn", "earlier", "stop", "message", "plan", "summary", "todos"].includes(kind)) continue;
    const last = turns.at(-1);
    const isRepeat =
      kind === "prompt" && last?.endedAt === undefined && text !== undefined && last?.words.prompts?.[0]?.text === text;
    if (!last || (kind === "prompt" && !isRepeat)) {
      const turnId = checksum(`${conversationKey(conversation)} ${worktree} ${turns.length}`);
      // The old ID of its work is the start of its thread's.
      turns.push({
        id: turnId,
        at,
        worktree,
        branch,
        thread: last ? undefined : (id + turnId).slice(0, 16),
        named: [],
        files: new Map(),
        words: {},
      });
    }
    const turn = turns.at(-1) as NewTurn;
    if (kind === "prompt" && text) turn.words.prompts = [{ kind: "prompt", text }];
    if (kind === "message") turn.words.reply = text;
    if (kind === "plan" || kind === "summary") turn.words[kind] = text;
    if (kind === "stop") Object.assign(turn, { endedAt: at, ending: event.why ?? turn.ending ?? "interrupted" });
    if (event.isWhole) todos.clear();
    for (const todo of event.todos ?? [])
      todos.set(todo.id, {
        text: todo.text ?? todos.get(todo.id)?.text ?? "",
        isDone: todo.isDone ?? todos.get(todo.id)?.isDone ?? false,
      });
    if (kind === "todos") turn.words.todos = [...todos.values()];
    turn.named.push(...(event.paths ?? []));
    for (const change of event.changes ?? [])
      turn.files.set(change.path, change.isCommitted ? "" : change.now.slice(0, 12));
    if (event.from && event.to) {
      const [before, after] = snapshotsOfHeaders(git, [event.from.tree, event.to.tree]) as [Snapshot, Snapshot];
      for (const path of compare(git, before, after).differences.keys())
        turn.files.set(path, shortVersion(filesByPath(after).get(path)));
    }
    if (kind === "turn" || kind === "earlier")
      Object.assign(turn, { endedAt: turn.endedAt ?? at, branch: event.changes?.at(-1)?.branch ?? branch });
  }
  return turns;
}

function writeConverted({ store, checkout }: Workspace, journal: Journal, turns: readonly NewTurn[]): void {
  let order = 0;
  const events = turns.flatMap(
    ({ id, at, endedAt, ending, worktree, branch, thread, named, files, snapshot, words }): JournalEvent[] => {
      const root = rootOfWorktree(store.commonDir, worktree) ?? store.root;
      const position = { worktree, root, branch, branchStart: startOfBranch(checkout, branch) };
      const hash = words.prompts?.[0] && promptHash(words.prompts[0].text);
      const begun: JournalEvent[] = [
        { kind: "prompt", id, order: (order = Math.max(order + 1, at)), position, hash, thread, at, clock: at },
        { kind: "tool", paths: named, at, clock: at },
      ];
      if (endedAt === undefined) return begun;
      order = Math.max(order + 1, endedAt);
      return [
        ...begun,
        {
          kind: ending ? "stop" : "seen",
          turn: id,
          order,
          position,
          snapshot,
          ending,
          files: [...files],
          at: endedAt,
          clock: endedAt,
        },
      ];
    },
  );
  // A hook of this release may have written to it since an earlier run was interrupted.
  if (readJournals(store, { prefix: `${journal.name}.` }).length > 0) return;
  replaceWords(
    store,
    journal,
    turns.flatMap(({ id, words }) => (Object.keys(words).length > 0 ? { turn: id, ...words } : [])),
  );
  replaceJournal(store, { ...journal, events: [...journal.events, ...events] });
}

/** Who continued what: a thread, by a small file for each conversation, or another conversation's work, by an event. */
function convertContinued(store: Store, old: readonly OldJournal[], read: ReadSteps): void {
  const marks = listFolder(join(store.vault, "continued")).flatMap((folder) =>
    listFolder(join(store.vault, "continued", folder)).map((name) => {
      const {
        conversation: key,
        record,
        at,
      } = readJsonFile(join(store.vault, "continued", folder, name), MAX_BYTES) ?? {};
      const [, host, id = ""] = /^(\w+):(.*)$/s.exec(String(key)) ?? [];
      const worktree = decodeURIComponent(folder)
        .replace(/^git[\\/]?/, "")
        .replaceAll("\\", "/");
      return {
        conversation: isHost(host) ? { host, id } : undefined,
        worktree,
        at: Number(at),
        record: String(record),
        work: "",
      };
    }),
  );
  const takings = old.flatMap(({ conversation, worktree, events }) =>
    events.flatMap(({ kind, at, works }) =>
      kind === "continued" && works?.[0] ? { conversation, worktree, at, record: "", work: works[0] } : [],
    ),
  );
  let work: Grouped | undefined;
  for (const { conversation, worktree, at, record, work: key } of [...marks, ...takings].sort(
    (left, right) => left.at - right.at,
  )) {
    work ??= read();
    const steps = work.threads.flatMap((thread) => thread.steps).sort((left, right) => left.order - right.order);
    const step = steps.findLast(
      (each) => each.id === record || (each.kind === "turn" && each.conversation === key && each.prompt.at <= at),
    );
    const journal = readJournal(store, conversation, worktree);
    // The tool hook also left a mark for each record that the conversation wrote itself.
    if (!step || step.kind === "done" || (conversation && step.conversation === conversationKey(conversation)))
      continue;
    if (journal.events.some((event) => event.kind === "joined" && event.at === at)) continue;
    appendToJournal(store, journal, at, [
      { kind: "joined", order: Math.max(at + 0.5, step.order), thread: step.thread },
    ]);
    work = undefined;
  }
}

/** A committed record used to count as the user's own. It stays so where they have written on in its thread. */
function takeOverContinued(store: Store, records: readonly RecordStep[]): void {
  const lastOwn = new Map(records.flatMap(({ teammate, thread }, index) => (teammate ? [] : [[thread, index]])));
  const continued = records.filter(
    ({ teammate, thread }, index) => teammate === COMMITTED && index < (lastOwn.get(thread) ?? 0),
  );
  markTakenOver(
    store,
    continued.map(({ id }) => id),
  );
}
