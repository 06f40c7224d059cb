import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { Log, LoggedNote } from "../base/results";
import { counted, shorten } from "../base/text";
import { isObjectId } from "../base/tree-state";
import type { World } from "../base/world";
import { logLines, wholeTurnText } from "../briefing/log";
import { turnFacts } from "../briefing/thread";
import { mentionTest } from "../code/mentions";
import { spansChanging } from "../git/commits";
import { firstLine } from "../note/sections";
import type { Policy } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { loadPolicyOrDefaults, readKeeps } from "../store/policy-file";
import type { RecordEntry } from "../store/record-list";
import { openWorkspace } from "../store/workspace";
import { withTranscripts } from "../work/adopt";
import { atOwnThread, identifyCaller } from "../work/caller";
import { lastEnded, ownThread, threadsToContinue } from "../work/choose";
import {
  headerOf,
  lastingItemsOf,
  nameOf,
  nameOfTurns,
  nextActionName,
  noteOf,
  objectiveLine,
  sectionText,
} from "../work/notes";
import { everyRecord, findStep, pathFromRoot, readWork, type Work } from "../work/read";
import { committedFiles } from "../work/story";
import { isCallersRunning, summarise } from "../work/summary";
import { shortId, type RecordStep } from "../work/thread";
import { readView } from "../work/view";
import { loggedTurn, wordsReader } from "../work/words";
import type { Invocation, Outcome } from "./command";

const MAX_LINE_BYTES = 300;

export interface LogOptions {
  /** A file or folder, from `world.cwd`. */
  path?: string;
  /** The ID of any step of the thread. */
  thread?: string;
  /** Only this turn, whole. */
  turn?: number;
  caller?: Caller;
}

export async function getLog(world: World, options: LogOptions): Promise<Log> {
  return (await readLog(world, options)).log;
}

/** A thread's story, by default that of the one which `continue` would take; or with `path`, the notes about that. */
export async function readLog(world: World, options: LogOptions): Promise<{ log: Log; text: string }> {
  const isAsked = options.path !== undefined || options.thread !== undefined;
  const workspace = openWorkspace(isAsked ? world : atOwnThread(world, options.caller));
  const policy = await loadPolicyOrDefaults(workspace.store);
  const caller = identifyCaller(workspace, options.caller);
  const stored = await readWork(workspace, { caller });
  const empty: Log = { thread: null, objective: null, path: null, notes: [], turns: [], items: [] };
  const withText = (log: Log): { log: Log; text: string } => ({ log, text: logLines(log, world.now()).join("\n") });
  if (options.path !== undefined) {
    if (options.turn !== undefined)
      throw new Failure("usage", "a PATH and --turn do not go together", { hint: "see `majordomus log --help`" });
    const path = pathFromRoot(stored, options.path);
    const named = options.thread === undefined ? undefined : findStep(stored, options.thread).thread;
    const records = named
      ? named.steps.filter((step) => step.kind !== "turn").reverse()
      : everyRecord(stored, undefined);
    const about = named && { thread: named.id, objective: nameOf(stored, named, policy, false) };
    return withText({ ...empty, ...about, path: path || ".", notes: notesAbout(stored, records, path, policy) });
  }

  const work = withTranscripts(stored, { caller, reference: options.thread });
  const named = options.thread === undefined ? undefined : findStep(work, options.thread).thread;
  const view = readView(work, work.caller, policy, { also: named && [named] });
  // A conversation that asks for a turn means one of its own thread.
  const own = view.caller.conversation ? ownThread(view) : undefined;
  const isOwnMeant = own && (own.notes.length > 0 || own.turns.some((turn) => !isCallersRunning(view, turn)));
  const thread =
    named ??
    (isOwnMeant ? own : (threadsToContinue(view)[0] ?? lastEnded(view.ofBranch.filter(({ teammate }) => !teammate))));
  if (!thread) return withText(empty);
  const words =
    thread.turns.length > 0
      ? wordsReader(work, await readKeeps(workspace))(thread)
      : { turns: [], todos: [], remarks: [] };
  const log = {
    ...empty,
    thread: thread.id,
    objective: thread.notes.length > 0 ? nameOf(work, thread, policy, false) : nameOfTurns(words.turns),
  };
  if (options.turn !== undefined) {
    const turn = words.turns[options.turn - 1];
    if (!turn) {
      throw new Failure("not_found", `the thread has ${counted(words.turns.length, "turn")}`, {
        hint: `\`majordomus log --thread ${shortId(thread.newest)}\` lists them`,
      });
    }
    const facts = turnFacts(
      { summary: summarise(view, thread, undefined, undefined), committed: committedFiles(work, thread), words },
      turn,
    );
    return { log: { ...log, turns: [loggedTurn(turn)] }, text: wholeTurnText(turn, facts, words.remarks, world.now()) };
  }

  const records = new Set([
    ...thread.steps.filter((step) => step.kind !== "turn"),
    ...(thread.closing ? [thread.closing] : []),
  ]);
  const afterTurn = ({ order }: RecordStep): number | undefined =>
    words.turns.length > 0 ? words.turns.filter((turn) => turn.order < order).length : undefined;
  for (const remark of words.remarks) world.warn(remark);
  return withText({
    ...log,
    notes: Array.from(records, (record) => ({
      ...logged(work, record, noteOf(work, record), policy),
      after_turn: afterTurn(record),
    })).reverse(),
    turns: words.turns.map((turn) => loggedTurn(turn)),
    items: lastingItemsOf(work, thread, policy).map(({ note, heading, text, unticked }) => ({
      note,
      heading,
      text,
      unticked,
    })),
  });
}

function logged(work: Work, record: RecordStep, note: string, policy: Policy): LoggedNote {
  const { branch, created_at, agent = null, outcome } = headerOf(work, record);
  const line = shorten(
    maskLikelySecrets(firstLine(sectionText(note, nextActionName(policy), policy) || note)),
    MAX_LINE_BYTES,
  );
  const words =
    record.kind === "done"
      ? { objective: null, next_action: null, outcome, message: line }
      : { objective: objectiveLine(note, policy), next_action: line };
  return { id: record.id, thread: record.thread, branch, created_at, agent, teammate: record.teammate, ...words };
}

/** A note changed what it lists as uncommitted, and what was committed since the record before it or its branch's start. */
function notesAbout(work: Work, listed: readonly RecordStep[], path: string, policy: Policy): LoggedNote[] {
  const { checkout, list } = work;
  const records = listed.flatMap((step) => {
    const header = list.open(step.entry)?.header;
    if (!header) return [];
    const isBefore = (other: RecordEntry): boolean =>
      other.position < step.entry.position &&
      other.header.branch === header.branch &&
      other.header.branchStart === header.branch_start;
    const previous = list.named(`${header.previous ?? ""}.md`) ?? list.entries.findLast(isBefore);
    const from = (previous && list.open(previous)?.header.head) ?? header.branch_start?.split(" ")[1] ?? "";
    return { step, header, from, to: header.head };
  });
  const spans = records.filter(({ from, to }) => from !== to && /^[0-9a-f]+$/.test(from) && isObjectId(to));
  const committed = new Set(spansChanging(checkout.git, spans, path));
  return records.flatMap((record) => {
    const { step, header } = record;
    const note = noteOf(work, step);
    const changed =
      committed.has(record) || header.changed_files.some((file) => `/${file}/`.startsWith(path ? `/${path}/` : "/"));
    const named = path !== "" && isNamed(note, header.worktree, path);
    return changed || named ? { ...logged(work, step, note, policy), changed, named } : [];
  });
}

function isNamed(note: string, worktree: string, path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const text = note.replaceAll("\\", "");
  if (!text.includes(name)) return false;
  if (text.split(/[\s`'"([]/).some((word) => word.replace(/^\.\//, "").startsWith(`${path}/`))) return true;
  // A folder's bare name, such as `auth`, is an everyday word.
  return (name.includes(".") || text.includes(path)) && mentionTest(note, worktree)(path);
}

export async function run({ world, flags, operands: [operand] }: Invocation): Promise<Outcome> {
  const isId =
    operand !== undefined &&
    /^[0-9a-f]{8,}$/.test(operand) &&
    !flags.has("thread") &&
    !existsSync(resolve(world.cwd, operand));
  const [path, thread] = isId ? [undefined, operand] : [operand, flags.text("thread")];
  const { log, text } = await readLog(world, { path, thread, turn: flags.count("turn") });
  const none =
    log.path === null
      ? "no thread on this branch; --thread ID names another's"
      : `no note changed or names ${log.path}`;
  return { json: log, text: text === "" ? "" : `${text.trimEnd()}\n`, remarks: text === "" ? [none] : [] };
}
