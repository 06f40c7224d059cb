// The page: a lane for each thread and for each task with no note, and a mark for each step.
// It is fixed markup and inert JSON. No text from a repository ever stands in the markup itself.
import { basename } from "node:path";
import { HOST_TITLES, isHost } from "../base/conversation";
import { byteLength, counted, safeText } from "../base/text";
import { remembering } from "../base/world";
import { ENDING_WORDS } from "../briefing/facts";
import { itemText, lastingChanges } from "../note/lasting";
import { maskLikelySecrets } from "../secrets/likely";
import type { KeptWords } from "../store/journal";
import { keepsOf, policyOf } from "../store/policy-file";
import { keptWordsOf, lastingNotesOf, nameOfTurns, objectiveLine, serve } from "../work/notes";
import { filesOf, isOpen, isRunning, type RecordStep, type Thread, type Turn } from "../work/thread";
import type { AboutPage, ItemData, LaneData, Source, StepData } from "./page-data";
import { rowOf, taskRows, type Row } from "./rows";
import type { BoardView } from "./view";

/** What stands before and after the data. The build makes it from page/, and sets it here as JSON. */
declare const BOARD_PAGE: string;

/** How every page begins, so that one is known under any name. */
export const PAGE_OPENING = "<!doctype html>\n<!-- majordomus board -->\n";

/** A browser opens this much in a second or two. */
const MAX_MEGABYTES = 20;
/** For the line on what was left out. */
const SPARE_BYTES = 2000;
/** Of one thread: the newest steps that are read for lasting items, and the newest of those items. */
const [MAX_STEPS, MAX_ITEMS] = [10_000, 2000];
const STATUS_WORDS = {
  finished: "this work is finished",
  merged: "this work was merged",
  deleted: "its branch was deleted, or made anew",
  settled: "it left nothing uncommitted",
  quiet: "it is stale, and its branch has newer work",
};

/**
 * What says how open work stands comes first, and then every other step, newest first. Each is read only when its turn
 * comes, because a year of notes need not fit the page, or memory. With `all` they do; else `onCut` hears what did not.
 */
export function* renderPage(view: BoardView, all: boolean, onCut: (line: string) => void): Generator<string, void> {
  const { head, tail } = JSON.parse(BOARD_PAGE) as Record<"head" | "tail", string>;
  const tasks = taskRows(view);
  const opening = PAGE_OPENING + head + tasks.map(taskElements).join("");
  yield opening;
  const leading = new Set(view.threads.filter(isOpen).flatMap(({ newest, notes }) => [newest, ...notes.slice(-1)]));
  const steps = view.threads.flatMap((thread) =>
    thread.steps.map((step, position) => ({ thread, step, position, rank: Number(leading.has(step)) })),
  );
  steps.reverse().sort((left, right) => right.rank - left.rank || right.step.order - left.step.order);

  let room = (all ? Infinity : MAX_MEGABYTES * 1e6) - byteLength(opening + tail) - SPARE_BYTES;
  let leftOut = "";
  const lanes = new Map<Thread, number>();
  // Only the journals are read, and no transcript: the page of `--open` is removed when they lose words.
  const wordsOf = remembering((thread: Thread) => keptWordsOf(view, thread.turns));
  for (const [written, { thread, step, position }] of steps.entries()) {
    let elements = lanes.has(thread) ? "" : dataElement("lane", laneOf(view, thread));
    const lane = lanes.get(thread) ?? tasks.length + lanes.size;
    lanes.set(thread, lane);
    const words = step.kind === "turn" ? wordsOf(thread)[thread.turns.indexOf(step)] : undefined;
    const data = step.kind === "turn" ? turnData(view, step, words) : recordData(view, step, thread);
    elements += dataElement("step", { ...data, id: step.id, time: step.at, lane, position } satisfies StepData);
    if ((room -= byteLength(elements)) < 0) {
      const older = counted(steps.length - written, "older step");
      leftOut = `Left out to keep the page within ${MAX_MEGABYTES} MB: ${older}. \`--all\` writes every one.`;
      onCut(leftOut);
      break;
    }
    yield elements;
  }
  // The folder above `.git`, or a bare repository's own.
  const project = basename(view.store.commonDir.replace(/[\\/]\.[^\\/]*$/, ""), ".git");
  yield dataElement("about", { project, now: view.world.now(), leftOut } satisfies AboutPage) + tail;
}

type StepText = Omit<StepData, "id" | "time" | "lane" | "position">;

function recordData(view: BoardView, step: RecordStep, { notes }: Thread): StepText {
  const { summary, note } = serve(view, step);
  return {
    kind: step.kind,
    title: objectiveLine(note, policyOf(view)),
    header: { ...summary, path: undefined },
    by: step.agent === undefined ? summary.owner : agentTitle(step.agent),
    text: note.replaceAll("\r\n", "\n"),
    isFirstNote: step === notes[0],
  };
}

function turnData(view: BoardView, turn: Turn, words: KeptWords | undefined): StepText {
  const [keeps, { world }] = [keepsOf(view), view];
  const { prompts = [], reply = "" } = (keeps.replies && words) || {};
  const said = keeps.prompts ? prompts : [];
  const ending = turn.ending ?? (isRunning(turn, world.now()) ? "running" : "unknown");
  return {
    kind: ["limit", "failed", "unknown"].includes(ending) ? "cut-off" : "turn",
    title: nameOfTurns([{ prompts: said }]),
    header: { id: turn.id, branch: turn.branch, ending: `it ${ENDING_WORDS[ending]}`, changed_files: filesOf([turn]) },
    by: agentTitle(turn.agent ?? ""),
    prompt: maskLikelySecrets(said.map(({ text }) => text).join("\n\n")),
    text: maskLikelySecrets(reply),
  };
}

function taskElements(row: Row, lane: number): string {
  const { id = "", task: text = "", scope } = row.tasks[0] ?? {};
  const [header, time] = [{ id, scope, worktree: row.worktree }, Date.parse(row.updated_at)];
  const step: StepData = { id, kind: "task", title: text, text, time, header, by: "", lane, position: 0 };
  return dataElement("lane", labelOf(row)) + dataElement("step", step);
}

function labelOf(row: Row, agents: string[] = [], lasting: ItemData[] = []): LaneData {
  const { status, command, git_state: state } = row;
  const place = `worktree: ${row.place}${state ? `; git state: ${state}` : ""}`;
  const last = status === "open" ? { text: place, command } : { text: STATUS_WORDS[status], badge: status };
  const standing = row.teammate ? "teammate" : "open";
  return {
    branch: row.branch,
    title: row.title,
    next: status === "open" || status === "finished" ? row.next : "",
    standing: status === "open" ? standing : "closed",
    time: Date.parse(row.updated_at),
    remarks: [...row.remarks, { tone: "quiet", ...last }],
    agents,
    lasting,
  };
}

function laneOf(view: BoardView, thread: Thread): LaneData {
  const times = new Map(thread.notes.map(({ id, at }) => [id, at]));
  const inForce = new Map<string, ItemData>();
  const items: ItemData[] = [];
  const notes = lastingNotesOf(view, { ...thread, steps: thread.steps.slice(-MAX_STEPS) });
  for (const { id, added, retired } of lastingChanges(notes, policyOf(view))) {
    const source: Source = [id, times.get(id) ?? 0];
    for (const { key } of retired) Object.assign(inForce.get(key) ?? {}, { retired: source });
    for (const item of added) {
      const text = item.text.startsWith("|") ? `- ${itemText(item)}` : item.text;
      const data = { heading: item.heading, text, written: `${item.columns ?? ""}\n${item.text}`, added: source };
      items.push(data);
      inForce.set(item.key, data);
    }
  }
  const agents = [...new Set(thread.steps.flatMap(({ agent }) => agent ?? []))].map(agentTitle);
  const row = rowOf(view, thread);
  const isCut = thread.steps.length > MAX_STEPS || items.length > MAX_ITEMS;
  if (isCut) row.remarks.push({ tone: "quiet", text: "older lasting items are left out; majordomus log has them" });
  return labelOf(row, agents, items.slice(-MAX_ITEMS));
}

function agentTitle(agent: string): string {
  return isHost(agent) ? HOST_TITLES[agent] : agent;
}

function dataElement(kind: string, data: object): string {
  // Marks that reorder text are spelt out, so that a name cannot pass for another.
  const json = JSON.stringify(data, (_, value: unknown) => (typeof value === "string" ? safeText(value) : value));
  // Without a `<` nothing can end the element early.
  return `<script type="application/json" data-${kind}>${json.replaceAll("<", "\\u003c")}</script>\n`;
}
