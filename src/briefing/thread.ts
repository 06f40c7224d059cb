// A thread as `continue` gives it: its state, its note, its turns, and how the code has moved since.
import type { Continuation } from "../base/results";
import { byteLength, cutToBytes, safeLine, shorten } from "../base/text";
import { isoSeconds } from "../base/time";
import { maskedWithin } from "../work/look";
import type { Story } from "../work/story";
import { filesOf } from "../work/thread";
import type { SaidTurn } from "../work/words";
import { cutBlock, fitBlocks, renderBlocks, type Block } from "./budget";
import {
  ageOf,
  changeFacts,
  ENDING_WORDS,
  factBlock,
  factLine,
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
import { commandLines, fitTurns, type FittedTurns } from "./turns";

/** What reaches the model whole in every host's shell. */
export const CONTINUE_BUDGET = 16_000;
const MAX_FILES_SHOWN = 20;

/** A tool hook knows by this line that its conversation has taken the thread up. */
export function takenLine(id: string): string {
  return `Thread ${id} is now yours.`;
}

/** `opening` is its first line, and `closing` its last lines. */
export function threadText(story: Story, budget: number, opening: string, closing: readonly string[]): Continuation {
  const { summary, note, words, now, policy } = story;
  const last = words.turns.at(-1);
  const head = renderBlocks([
    cutBlock({ lines: [opening, ...stateLines(story)], weight: 1 }, Math.max(100, budget / 5)),
  ]);
  const undone = words.todos.some(({ isDone }) => !isDone);
  const list = words.todos.map(({ text, isDone }) => `- [${isDone ? "x" : " "}] ${maskedWithin(text, 300)}`).join("\n");
  const ends: Block[] = [
    { title: "The to-do list, as last written:", lines: undone ? quoteLines(list) : [], weight: 2 },
    {
      title: `The last commands, in turn ${last?.number ?? 0}:`,
      lines: last ? commandLines(last, budget / 10) : [],
      weight: 4,
    },
    factBlock(codeFacts(story), 2),
    {
      title: "Its host's summary of the conversation:",
      lines: words.summary ? quoteLines(maskedWithin(words.summary, budget / 8)) : [],
      weight: 1,
    },
    { lines: [...closing], weight: 1 },
  ];
  const body = note && noteBody(noteMaterial(note, policy), [], { lines: [], weight: 0 }, budget);
  const [wholeNote, wholeEnd] = [body ? renderBlocks(body.blocks) : "", renderBlocks(ends)];
  const turnsWithin = (bytes: number): FittedTurns =>
    fitTurns(words.turns, Math.max(bytes, 40), {
      now,
      factsOf: (turn) => turnFacts(story, turn),
      command: `majordomus log --thread ${summary.id} --turn`,
      noteOrder: story.noteOrder,
    });

  // The note and the closing parts each keep a share, and the turns have all the rest.
  const room = budget - byteLength(head);
  const [noteShare, endShare] = [
    Math.min(byteLength(wholeNote), room * (last ? 0.35 : 0.75)),
    Math.min(byteLength(wholeEnd), room / 4),
  ];
  const turns = last ? turnsWithin(room - noteShare - endShare) : { text: "", turns: [], isCut: false };
  const left = room - byteLength(turns.text);
  const noteText =
    !body || byteLength(wholeNote) <= left - endShare ? wholeNote : cutNote(body, left - endShare, note.handover.id);
  const end = renderBlocks(fitBlocks(ends, Math.max(0, Math.floor(left - byteLength(noteText)))));
  return {
    briefing: cutToBytes(`${(head + noteText + turns.text + end).trimEnd()}\n`, budget),
    id: note?.handover.id ?? story.newest,
    thread: story.thread,
    cut: turns.isCut || noteText !== wholeNote || end !== wholeEnd,
    turns: turns.turns,
  };
}

function cutNote(body: Body, bytes: number, id: string): string {
  const rest = `The rest of the note: \`${shorten(safeLine(showCommand(id)), 60)}\`\n\n`;
  return bytes < 2 * byteLength(rest) ? "" : body.fit(Math.floor(bytes) - byteLength(rest)) + rest;
}

function stateLines({ summary, note, words, now, whereabouts, code, closing }: Story): string[] {
  const { name, hasNote, status, branch, loss } = summary;
  const resets =
    words.limitResetsAt && summary.ending === "limit" ? `, which resets at ${isoSeconds(words.limitResetsAt)}` : "";
  const facts: Fact[] = [
    ["State", `${status} on ${branch}; ${workFacts({ ...summary, hasNote: true }, now, []).join("; ")}${resets}`],
  ];
  if (name !== undefined && !hasNote)
    facts.unshift(["Name", `${JSON.stringify(name)} (only a label: the turns say what was asked)`]);
  if (closing) facts.push(["Finished", `with the message ${JSON.stringify(shorten(closing, 300))}`]);
  if (note)
    facts.push(
      ["Note", `${note.handover.id} (${ageOf(note.handover, now)})`],
      ...warningsOfNote(note),
      ...relatedFacts(note, now),
    );
  else
    facts.push(
      ...lossFacts(loss, code !== undefined && code.drift !== null, whereabouts),
      ...(whereabouts ? [whereaboutsFact(whereabouts)] : []),
    );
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
  { summary, committed, words }: Pick<Story, "summary" | "committed" | "words">,
  turn: SaidTurn,
): string[] {
  const stateOf = (path: string): string =>
    summary.uncommitted.includes(path) ? "uncommitted" : committed.has(path) ? "committed" : "git shows no change now";
  const files = filesOf(turn.steps);
  const groups = [...new Set(files.map(stateOf))].map(
    (state) =>
      `${fileList(
        files.filter((path) => stateOf(path) === state),
        8,
      )} (${state})`,
  );
  // A prompt that was queued also begins a turn, so an earlier one with no end tells nothing.
  const isLast = turn === words.turns.at(-1);
  const ending = turn.ending ?? (isLast ? (summary.ending === "running" ? "running" : "unknown") : "done");
  return [
    ...(groups.length > 0 ? [factLine(["Changed", groups.join("; ")])] : []),
    ...(ending === "done" ? [] : [`It ${ENDING_WORDS[ending]}.`]),
  ];
}

function codeFacts({ note, code, summary }: Story): Fact[] {
  const uncommitted: Fact[] =
    summary.uncommitted.length > 0 ? [["Uncommitted", fileList(summary.uncommitted, MAX_FILES_SHOWN)]] : [];
  if (note && !note.isOvertaken) return [...uncommitted, ...noteFacts(note)];
  const verified = note ? verifyFacts(note.handover, note.drift) : [];
  return [
    ...uncommitted,
    ...verified,
    ...(code?.drift ? changeFacts(code.drift, code.state, "its last turn", MAX_FILES_SHOWN) : []),
  ];
}
