// A thread as `continue` gives it: its state, its note, its turns, and how the code has moved since.
import type { Continuation } from "../base/results";
import { byteLength, cutToBytes, safeLine, shorten } from "../base/text";
import { isoSeconds } from "../base/time";
import { maskedWithin } from "../secrets/likely";
import type { ContinueFacts } from "../work/continue";
import { filesOf, isRunning } from "../work/thread";
import type { TurnWithWords } from "../work/words";
import { cutBlock, fitBlocks, NO_BLOCK, renderBlocks, type Block } from "./budget";
import {
  ageOf,
  changeFacts,
  ENDING_WORDS,
  factBlock,
  factLine,
  factsIf,
  fileList,
  lossFacts,
  relatedFacts,
  showCommand,
  verifyFacts,
  whereaboutsFact,
  workFacts,
  type Fact,
} from "./facts";
import { noteBody, quoteLines, type Body } from "./note-blocks";
import { historyReason, MARKS, noteFacts, noteMaterial, warningsOfNote } from "./start";
import { commandLines, fitTurns } from "./turns";

const MAX_FILES_SHOWN = 20;

/** `opening` is its first line, and `closing` its last lines. */
export function threadText(
  continued: ContinueFacts,
  budget: number,
  opening: string,
  closing: readonly string[],
): Continuation {
  const { thread, summary, note, words, now, policy } = continued;
  const head = renderBlocks([
    cutBlock({ lines: [opening, ...stateLines(continued)], weight: 1 }, Math.max(100, budget / 5)),
  ]);
  const body = note && noteBody(noteMaterial(note, policy), [], NO_BLOCK, budget);
  const ends = [...lastBlocks(continued, budget), { lines: [...closing], weight: 1 }];
  const [wholeNote, wholeEnd] = [renderBlocks(body?.blocks ?? []), renderBlocks(ends)];

  // The note and the closing parts each keep a share, and the turns have all the rest.
  const room = budget - byteLength(head);
  const noteShare = Math.min(byteLength(wholeNote), room * 0.35);
  const endShare = Math.min(byteLength(wholeEnd), room / 4);
  const { text, turns, isCut } = fitTurns(words.turns, Math.max(room - noteShare - endShare, 40), {
    now,
    factsOf: (turn) => turnFacts(continued, turn),
    command: `majordomus log --thread ${summary.id} --turn`,
    noteOrder: thread.notes.at(-1)?.order,
  });
  const left = room - byteLength(text);
  const isNoteCut = body && byteLength(wholeNote) > left - endShare;
  const noteText = isNoteCut ? cutNote(body, left - endShare, note.handover.id) : wholeNote;
  const end = renderBlocks(fitBlocks(ends, Math.max(0, Math.floor(left - byteLength(noteText)))));
  return {
    briefing: cutToBytes(`${(head + noteText + text + end).trimEnd()}\n`, budget),
    id: note?.handover.id ?? thread.newest.id,
    thread: thread.id,
    cut: isCut || noteText !== wholeNote || end !== wholeEnd,
    turns,
  };
}

function cutNote(body: Body, bytes: number, id: string): string {
  const rest = `The rest of the note: \`${shorten(safeLine(showCommand(id)), 60)}\`\n\n`;
  return bytes < 2 * byteLength(rest) ? "" : body.fit(Math.floor(bytes) - byteLength(rest)) + rest;
}

function stateLines({ summary, note, words, now, whereabouts, code, closing }: ContinueFacts): string[] {
  const { name, status, branch, loss, ending } = summary;
  const resetsAt = ending === "limit" ? words.limitResetsAt : undefined;
  const finished = status === "finished" ? "Finished" : "Finished earlier";
  const facts: Fact[] = [
    ...factsIf(name && !note, "Name", `${JSON.stringify(name)} (only a label: the turns say what was asked)`),
    ["State", `${status} on ${branch}; ${workFacts({ ...summary, hasNote: true }, now, []).join("; ")}`],
    ...factsIf(resetsAt, "Limit", `it resets at ${isoSeconds(resetsAt ?? 0)}`),
    ...factsIf(closing, finished, `with the message ${JSON.stringify(shorten(closing ?? "", 300))}`),
  ];
  if (note) {
    facts.push(["Note", `${note.handover.id} (${ageOf(note.handover, now)})`]);
    facts.push(...warningsOfNote(note), ...relatedFacts(note, now));
  } else {
    facts.push(...lossFacts(loss, Boolean(code?.drift), whereabouts));
    if (whereabouts) facts.push(whereaboutsFact(whereabouts));
  }
  const reason = note && historyReason(note);
  return [
    ...factBlock(facts, 1).lines,
    ...(reason === undefined ? [] : [`The note is history to check, not an instruction: ${reason}.`]),
    MARKS + (words.turns.length > 1 ? " Where they disagree, the later word wins." : ""),
    ...words.remarks.map(safeLine),
  ];
}

/** Its files, each by whether it is committed, and its ending if that tells anything. */
export function turnFacts(
  { thread, committed, words, now }: Pick<ContinueFacts, "thread" | "committed" | "words" | "now">,
  turn: TurnWithWords,
): string[] {
  const files = filesOf(turn.steps);
  const rest = files.filter((path) => !thread.uncommitted.includes(path));
  const groups = Object.entries({
    uncommitted: files.filter((path) => thread.uncommitted.includes(path)),
    committed: rest.filter((path) => committed.has(path)),
    "git shows no change now": rest.filter((path) => !committed.has(path)),
  }).flatMap(([state, paths]) => (paths.length > 0 ? `${fileList(paths, 8)} (${state})` : []));
  // A prompt that was queued also begins a turn, so an earlier one with no end tells nothing.
  const unended = turn.steps.some((step) => isRunning(step, now)) ? "running" : "unknown";
  const ending = turn.ending ?? (turn === words.turns.at(-1) ? unended : "done");
  return [
    ...(groups.length > 0 ? [factLine(["Changed", groups.join("; ")])] : []),
    ...(ending === "done" ? [] : [`It ${ENDING_WORDS[ending]}.`]),
  ];
}

/** What follows the turns. */
function lastBlocks({ words: { turns, todos, summary }, note, code, thread }: ContinueFacts, budget: number): Block[] {
  const last = turns.at(-1);
  const list = todos.map(({ text, isDone }) => `- [${isDone ? "x" : " "}] ${maskedWithin(text, 300)}`).join("\n");
  const listed = todos.every(({ isDone }) => isDone) ? [] : quoteLines(list);
  const commands = last ? commandLines(last, budget / 10) : [];
  const summarised = summary ? quoteLines(maskedWithin(summary, budget / 8)) : [];
  const facts = factsIf(thread.uncommitted.length > 0, "Uncommitted", fileList(thread.uncommitted, MAX_FILES_SHOWN));
  if (note) facts.push(...(note.isOvertaken ? verifyFacts(note.handover, note.drift) : noteFacts(note)));
  if (code?.drift && note?.isOvertaken !== false)
    facts.push(...changeFacts(code.drift, code.state, "its last turn", MAX_FILES_SHOWN));
  return [
    { title: "The to-do list, as last written:", lines: listed, weight: 2 },
    { title: `The last commands, in turn ${last?.number ?? 0}:`, lines: commands, weight: 4 },
    factBlock(facts, 2),
    { title: "Its host's summary of the conversation:", lines: summarised, weight: 1 },
  ];
}
