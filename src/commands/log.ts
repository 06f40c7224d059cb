import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { Log, LoggedNote, LoggedTurn } from "../base/results";
import { counted, safeLine, shorten } from "../base/text";
import { isObjectId } from "../base/tree-state";
import { remembering, type World } from "../base/world";
import { renderBlocks } from "../briefing/budget";
import { ageOf, ENDING_WORDS, fileList } from "../briefing/facts";
import { itemLines } from "../briefing/note-blocks";
import { turnFacts } from "../briefing/thread";
import { commandLines, fitTurns, loggedTurn } from "../briefing/turns";
import { mentionTest } from "../code/drift";
import { spansChanging } from "../git/commits";
import { firstLine } from "../note/sections";
import { maskLikelySecrets } from "../secrets/likely";
import { policyOf } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import type { RecordEntry } from "../store/record-list";
import { pathFromRoot } from "../store/workspace";
import { withTranscripts } from "../work/adopt";
import { openWork } from "../work/caller";
import { lastEnded, ownThread, threadsToContinue } from "../work/choose";
import { committedFiles } from "../work/continue";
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
import { everyRecord, findStep, type Work } from "../work/read";
import { isCallersRunning } from "../work/summary";
import { isUsers, shortId, type RecordStep, type Thread } from "../work/thread";
import { readView, type View } from "../work/view";
import { wordsReader } from "../work/words";
import type { Invocation, Outcome } from "./command";

const MAX_LINE_BYTES = 300;
const MAX_PROMPT_BYTES = 100;
const NO_WORDS = { turns: [], todos: [], remarks: [] };

export interface LogOptions {
  /** A file or folder, from `world.cwd`. */
  path?: string;
  /** The ID of any step of the thread. */
  thread?: string;
  /** Only this turn, whole. */
  turn?: number;
  caller?: Caller;
}

/** A thread's story, by default that of the one which `continue` would take; or with `path`, the notes about that. */
export async function readLog(world: World, options: LogOptions): Promise<{ log: Log; text: string }> {
  const { path, thread: reference, turn: number } = options;
  if (path !== undefined && number !== undefined)
    throw new Failure("usage", "a PATH and --turn do not go together", { hint: "see `majordomus log --help`" });
  const stored = await openWork(world, options.caller, (path ?? reference) === undefined);
  const now = world.now();
  const namedIn = (work: Work): Thread | undefined =>
    reference === undefined ? undefined : findStep(work, reference).thread;
  if (path !== undefined) return withText(logOfPath(stored, namedIn(stored), pathFromRoot(stored, path)), now);

  const work = withTranscripts(stored, { reference });
  const named = namedIn(work);
  const view = readView(work, { also: named && [named] });
  const thread = named ?? threadToLog(view);
  const log = emptyLog(work, thread);
  if (!thread) return { log, text: "" };
  const words = thread.turns.length > 0 ? wordsReader(work)(thread) : NO_WORDS;
  if (thread.notes.length === 0) log.objective = nameOfTurns(words.turns);
  if (number !== undefined) {
    const turn = words.turns[number - 1];
    const hint = `\`majordomus log --thread ${shortId(thread.newest)}\` lists them`;
    if (!turn) throw new Failure("not_found", `the thread has ${counted(words.turns.length, "turn")}`, { hint });
    const facts = turnFacts({ thread, committed: committedFiles(work, thread), words, now }, turn);
    const { text, turns } = fitTurns([turn], Infinity, { now, factsOf: () => facts });
    const commands = { title: "Its last commands:", lines: commandLines(turn, Infinity), weight: 1 };
    const rest = renderBlocks([commands, { lines: words.remarks.map(safeLine), weight: 1 }]);
    return { log: { ...log, turns }, text: text + rest.trimEnd() };
  }

  for (const remark of words.remarks) world.warn(remark);
  for (const record of new Set([...thread.steps, thread.closing])) {
    if (!record || record.kind === "turn") continue;
    const after_turn =
      words.turns.length > 0 ? words.turns.filter(({ order }) => order < record.order).length : undefined;
    log.notes.unshift({ ...logged(work, record, noteOf(work, record)), after_turn });
  }
  log.turns = words.turns.map((turn) => loggedTurn(turn));
  for (const { note, heading, text, unticked } of lastingItemsOf(work, thread))
    log.items.push({ note, heading, text, unticked });
  return withText(log, now);
}

function emptyLog(work: Work, thread: Thread | undefined): Log {
  const objective = thread ? nameOf(work, thread, false) : null;
  return { thread: thread?.id ?? null, objective, path: null, notes: [], turns: [], items: [] };
}

function threadToLog(view: View): Thread | undefined {
  // A conversation that asks for a turn means one of its own thread.
  const own = view.caller.conversation && ownThread(view);
  if (own && (own.notes.length > 0 || own.turns.some((turn) => !isCallersRunning(view, turn)))) return own;
  return threadsToContinue(view)[0] ?? lastEnded(view.ofBranch.filter(isUsers));
}

function logged(work: Work, record: RecordStep, note: string): LoggedNote {
  const { branch, created_at, agent = null, outcome } = headerOf(work, record);
  const rules = policyOf(work);
  const said = sectionText(note, nextActionName(rules), rules) || note;
  const line = shorten(maskLikelySecrets(firstLine(said)), MAX_LINE_BYTES);
  const words =
    record.kind === "done"
      ? { objective: null, next_action: null, outcome, message: line }
      : { objective: objectiveLine(note, rules), next_action: line };
  return { id: record.id, thread: record.thread, branch, created_at, agent, teammate: record.teammate, ...words };
}

/** A note changed what it lists as uncommitted, and what was committed since the record before it or its branch's start. */
function logOfPath(work: Work, thread: Thread | undefined, path: string): Log {
  const { checkout, list } = work;
  const listed = thread?.steps.filter((step) => step.kind !== "turn").reverse() ?? everyRecord(work, undefined);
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
  const notes = records.flatMap((record) => {
    const { step, header } = record;
    const note = noteOf(work, step);
    const changed =
      committed.has(record) || header.changed_files.some((file) => `/${file}/`.startsWith(path ? `/${path}/` : "/"));
    const named = path !== "" && isNamed(note, header.worktree, path);
    return changed || named ? { ...logged(work, step, note), changed, named } : [];
  });
  return { ...emptyLog(work, thread), path: path || ".", notes };
}

function isNamed(note: string, worktree: string, path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const text = note.replaceAll("\\", "");
  if (!text.includes(name)) return false;
  if (text.split(/[\s`'"([]/).some((word) => word.replace(/^\.\//, "").startsWith(`${path}/`))) return true;
  // A folder's bare name, such as `auth`, is an everyday word.
  return (name.includes(".") || text.includes(path)) && mentionTest(note, worktree)(path);
}

/** A table of the notes and turns, newest first. The text is empty when there are none. */
function withText(log: Log, now: number): { log: Log; text: string } {
  const { objective, path, notes, turns, items } = log;
  // Each note stands above the turns that came before it.
  const rows = [
    ...notes.map((note) => ({ place: note.after_turn ?? 0, cells: noteCells(note, path !== null, now) })),
    ...turns.map((turn) => ({ place: turn.number, cells: turnCells(turn, now) })),
  ].sort((left, right) => right.place - left.place);
  const widthOf = remembering((column: number) =>
    rows.reduce((most, { cells }) => Math.max(most, cells[column]?.length ?? 0), 0),
  );
  const padded = rows.map(({ cells }) => cells.map((cell, column) => cell.padEnd(widthOf(column))));
  const lines = padded.map((cells) => safeLine(cells.join("  ").trimEnd()));
  if (path === null && rows.length > 0)
    lines.unshift(safeLine(`${notes.some(({ outcome }) => !outcome) ? "Objective" : "Name"}: ${objective ?? ""}`), "");
  if (items.length > 0)
    lines.push("", "Lasting items, oldest first; where they disagree, the newer word wins:", ...itemLines(items));
  return { log, text: lines.join("\n") };
}

function noteCells(note: LoggedNote, isOfPath: boolean, now: number): string[] {
  const who = [suffixOfId(note.id), ageOf(note, now), shorten(note.teammate ?? note.agent ?? "-", 32)];
  const closing = note.outcome && `(${note.outcome}) ${note.message ?? ""}`;
  if (!isOfPath) return [...who, closing ?? note.next_action ?? ""];
  const how = [note.changed && "changed", note.named && "named"].filter(Boolean).join(", ");
  return [...who, shorten(note.branch, 32), how, closing ?? note.objective ?? ""];
}

function turnCells(turn: LoggedTurn, now: number): string[] {
  const asked = shorten((turn.prompts[0]?.text ?? "").slice(0, 1000).replace(/\s+/g, " "), MAX_PROMPT_BYTES);
  const facts = [
    asked && JSON.stringify(asked),
    turn.files.length > 0 && `changed ${fileList(turn.files, 3)}`,
    turn.ending && turn.ending !== "done" && ENDING_WORDS[turn.ending],
  ];
  return [`turn ${turn.number}`, ageOf(turn, now), turn.agent || "-", facts.filter(Boolean).join("; ")];
}

export async function run({ world, flags, operands: [operand] }: Invocation): Promise<Outcome> {
  const isId = /^[0-9a-f]{8,}$/.test(operand ?? "") && !existsSync(resolve(world.cwd, operand ?? ""));
  const [path, thread] = isId && !flags.has("thread") ? [undefined, operand] : [operand, flags.text("thread")];
  const { log, text } = await readLog(world, { path, thread, turn: flags.count("turn") });
  if (text !== "") return { json: log, text: `${text.trimEnd()}\n` };
  const none = log.path
    ? `no note changed or names ${log.path}`
    : "no thread on this branch; --thread ID names another's";
  return { json: log, text, remarks: [none] };
}
