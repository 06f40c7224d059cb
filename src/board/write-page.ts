// The page: a lane for each thread and for each task with no note, and a mark for each step.
// It is fixed markup and inert JSON. No text from a repository ever stands in the markup itself.
import { basename, dirname } from "node:path";
import { HOST_TITLES, isHost } from "../base/conversation";
import { byteLength, counted, safeText } from "../base/text";
import { parseTime } from "../base/time";
import { ENDING_WORDS } from "../briefing/facts";
import { itemText, lastingChanges } from "../note/lasting";
import { maskLikelySecrets } from "../secrets/likely";
import { keptWordsOf, lastingNotesOf, nameOf, nameOfTurns, noteOf, objectiveLine, serve } from "../work/notes";
import { filesOf, isOpen, isRunning, type Step, type Thread } from "../work/thread";
import type { View } from "../work/view";
import type { IndexData, ItemData, LaneData, LaneLabel, MarkData, Remark, Source, StepData } from "./page-data";
import { commandOf, nextOf, remarksOf, teammateRemark, titleOf, worktreeWords } from "./remarks";
import { rowsOf, taskRows } from "./rows";
import type { BoardRow } from "./shapes";
import type { Survey } from "./survey";

/** A mark, with all that it brings to the page. */
interface PageEntry {
  lane: LaneData;
  mark: Omit<MarkData, "position">;
  data: StepData;
}

/** What stands before and after the data. The build makes it from page/, and sets it here as JSON. */
declare const BOARD_PAGE: string;

/** How every page begins, so that one is known under any name. */
export const PAGE_OPENING = "<!doctype html>\n<!-- majordomus board -->\n";

/** A browser opens this much in a second or two. */
const MAX_MEGABYTES = 20;
/** For the index's own keys, and the line on what was left out. */
const SPARE_BYTES = 2000;
/** Of one thread, the newest. `log` has them all. */
const MAX_ITEMS = 2000;
const STATUS_WORDS = {
  finished: "this work is finished",
  merged: "this work was merged",
  deleted: "its branch was deleted, or made anew",
  settled: "it left nothing uncommitted",
  quiet: "it is stale, and its branch has newer work",
};

/** `onCut` hears what did not fit. With `all` everything does. */
export function* renderPage(survey: Survey, all: boolean, onCut: (line: string) => void): Generator<string, void> {
  const { head, tail } = JSON.parse(BOARD_PAGE) as Record<"head" | "tail", string>;
  yield `${PAGE_OPENING}${head}<div id="steps" hidden>\n`;
  let room = (all ? Infinity : MAX_MEGABYTES * 1e6) - byteLength(head + tail) - SPARE_BYTES;
  let [leftOut, position] = ["", 0];
  const lanes = new Set<LaneData>();
  const { total, entries } = readEntries(survey);
  for (const { lane, mark, data } of entries) {
    const element = dataElement("", data);
    const placed = { ...mark, position };
    room -= byteLength(`${element}${inert(placed)},${lanes.has(lane) ? "" : inert(lane)},`);
    if (room < 0) {
      const older = counted(total - position, "older step");
      leftOut = `Left out to keep the page within ${MAX_MEGABYTES} MB: ${older}. \`--all\` writes every one.`;
      onCut(leftOut);
      break;
    }
    lanes.add(lane);
    lane.marks.push(placed);
    position++;
    yield element;
  }
  for (const { marks } of lanes) {
    marks.reverse().sort((left, right) => left.order - right.order);
    // Lanes line up by the clock, and a lane keeps its own order when that has jumped.
    marks.reduceRight((next, mark) => (mark.order = Math.min(next, mark.time)), Infinity);
  }
  const rank = ({ standing }: LaneData): number => ["open", "teammate", "closed"].indexOf(standing);
  const { commonDir } = survey.view.store;
  const name = basename(commonDir);
  const index: IndexData = {
    project: name.startsWith(".") ? basename(dirname(commonDir)) : name.replace(/\.git$/, ""),
    now: survey.view.world.now(),
    lanes: [...lanes].sort((left, right) => rank(left) - rank(right) || right.time - left.time),
    leftOut,
  };
  yield `</div>\n${dataElement(' id="index"', index)}${tail}`;
}

/**
 * What says how open work stands comes first, and then every other step, newest first. Each is read only when its turn
 * comes, because a year of notes need not fit the page, or memory.
 */
function readEntries(survey: Survey): { total: number; entries: Iterable<PageEntry> } {
  const { view, threads } = survey;
  const rows = rowsOf(survey, threads.filter(isOpen));
  const tasks = taskRows(survey);
  const leading = new Set([...rows.keys()].flatMap(({ newest, notes }) => [newest, ...notes.slice(-1)]));
  const steps = threads.flatMap((thread) => thread.steps.map((step) => ({ thread, step, isFirst: leading.has(step) })));
  steps
    .reverse()
    .sort((left, right) => Number(right.isFirst) - Number(left.isFirst) || right.step.order - left.step.order);
  const readers = new Map<Thread, (step: Step) => PageEntry>();
  function* entries(): Generator<PageEntry, void> {
    yield* tasks.map((row) => entryOfTask(row, view.checkout.root));
    for (const { thread, step } of steps) {
      const read = readers.get(thread) ?? stepReader(survey, thread, rows.get(thread));
      readers.set(thread, read);
      yield read(step);
    }
  }
  return { total: tasks.length + steps.length, entries: entries() };
}

function stepReader(survey: Survey, thread: Thread, row: BoardRow | undefined): (step: Step) => PageEntry {
  const { view, keeps } = survey;
  const agents = [...new Set(thread.steps.flatMap(({ agent }) => agent ?? []))].map(agentTitle);
  const label = row ? openLabel(row, view.checkout.root) : closedLabel(survey, thread);
  const lane = { ...label, agents, lasting: itemsOf(view, thread), marks: [] };
  const before = new Map(thread.notes.map((note, index) => [note, thread.notes[index - 1]?.id]));
  // Only the journals are read, and no transcript: the page of `--open` is removed when they lose words.
  const words = keeps.replies ? keptWordsOf(view, thread.turns) : [];
  return (step) => {
    const { id, kind, at: time, order, agent } = step;
    if (step.kind !== "turn") {
      const { summary, note } = serve(view, step);
      // A copy, because a slice of the note would keep all of it in memory.
      const title = Buffer.from(objectiveLine(note, view.policy)).toString();
      const by = agent === undefined ? summary.owner : agentTitle(agent);
      const text = note.replaceAll("\r\n", "\n");
      const data = { header: { ...summary, path: undefined }, by, text, before: before.get(step) };
      return { lane, mark: { id, kind, title, time, order }, data };
    }
    const { prompts = [], reply = "" } = words[thread.turns.indexOf(step)] ?? {};
    const said = keeps.prompts ? prompts : [];
    const ending = step.ending ?? (isRunning(step, view.world.now()) ? "running" : "unknown");
    const isCut = ending === "limit" || ending === "failed" || ending === "unknown";
    return {
      lane,
      mark: { id, kind: isCut ? "cut-off" : kind, title: nameOfTurns([{ prompts: said }]), time, order },
      data: {
        header: { id, branch: step.branch, ending: `it ${ENDING_WORDS[ending]}`, changed_files: filesOf([step]) },
        by: agentTitle(agent ?? ""),
        prompt: maskLikelySecrets(said.map(({ text }) => text).join("\n\n")),
        text: maskLikelySecrets(reply),
      },
    };
  };
}

function openLabel(row: BoardRow, root: string): LaneLabel {
  const place = `worktree: ${worktreeWords(row, root)}${row.git_state ? `; git state: ${row.git_state}` : ""}`;
  return {
    branch: row.branch,
    objective: titleOf(row),
    next: nextOf(row),
    standing: row.teammate === null ? "open" : "teammate",
    time: parseTime(row.updated_at ?? "") ?? 0,
    remarks: [...remarksOf(row, root), { tone: "quiet", text: place, command: commandOf(row, root) }],
  };
}

/** Work that is not open gets no row, since that takes git calls. */
function closedLabel({ view, keeps }: Survey, thread: Thread): LaneLabel {
  const { branch, status, closing, teammate, newest } = thread;
  const remark: Remark = { tone: "quiet", badge: status, text: STATUS_WORDS[status as keyof typeof STATUS_WORDS] };
  return {
    branch,
    objective: nameOf(view, thread, view.policy, keeps.prompts),
    next: closing ? objectiveLine(noteOf(view, closing), view.policy) : "",
    standing: "closed",
    time: (closing ?? newest).at,
    remarks: teammate === undefined ? [remark] : [teammateRemark(teammate), remark],
  };
}

function entryOfTask(row: BoardRow, root: string): PageEntry {
  const { id = "", task = "", scope } = row.tasks[0] ?? {};
  const lane = { ...openLabel(row, root), agents: [], lasting: [], marks: [] };
  const mark = { id, kind: "task", title: task, time: lane.time, order: lane.time } as const;
  return { lane, mark, data: { header: { id, scope, worktree: row.worktree }, by: "", text: task } };
}

function itemsOf(view: View, thread: Thread): ItemData[] {
  const times = new Map(thread.notes.map(({ id, at }) => [id, at]));
  const inForce = new Map<string, ItemData>();
  const items: ItemData[] = [];
  for (const { id, added, retired } of lastingChanges(lastingNotesOf(view, thread), view.policy)) {
    const source: Source = [id, times.get(id) ?? 0];
    for (const { key } of retired) Object.assign(inForce.get(key) ?? {}, { retired: source });
    for (const item of added) {
      const written = item.text.startsWith("|") ? `${item.columns ?? ""}\n${item.text}` : undefined;
      const data = { heading: item.heading, text: written ? `- ${itemText(item)}` : item.text, written, added: source };
      items.push(data);
      inForce.set(item.key, data);
    }
  }
  return items.slice(-MAX_ITEMS);
}

function agentTitle(agent: string): string {
  return isHost(agent) ? HOST_TITLES[agent] : agent;
}

function dataElement(attributes: string, data: object): string {
  return `<script type="application/json"${attributes}>${inert(data)}</script>\n`;
}

function inert(data: object): string {
  // Marks that reorder text are spelt out, so that a name cannot pass for another.
  const json = JSON.stringify(data, (_, value: unknown) => (typeof value === "string" ? safeText(value) : value));
  // Without a `<` nothing can end the element early.
  return json.replaceAll("<", "\\u003c");
}
