// The wording of work that no note covers. It leads with what was asked.
import { bothEnds } from "../activity/excerpt";
import type { UnrecordedWork, Words, WorkFile } from "../activity/work";
import { ENDING_WORDS, HOST_TITLES } from "../base/conversation";
import { byteLength, counted, shorten } from "../base/text";
import { describeAge } from "../base/time";
import { fitBlocks, renderBlocks, type Block } from "./budget";
import { factLine, fileFact, type Fact } from "./facts";
import { quoteLines } from "./note-blocks";

const MAX_FILES_SHOWN = 20;
const MAX_LATER_PROMPTS = 10;
/** A later prompt is shown at this length, if there is room for it at all. */
const LATER_PROMPT_BYTES = 1000;
const CHECK =
  'Lines that start with "|" are quoted. The files may hold only part of what was asked: check each point, and any ' +
  'claim such as "not built yet", against the code before you act on it.';

/** Each work in full, in at most `budget` bytes together. With no budget, all that was kept. */
export function unrecordedText(works: readonly UnrecordedWork[], now: number, budget = Infinity): string {
  let room = budget;
  return works
    .map((work, index) => {
      // The first is the likeliest to be continued.
      const share = index === works.length - 1 ? room : room * 0.6;
      const next =
        budget === Infinity
          ? ""
          : ` To go on with it, first run \`majordomus continue ${work.id}\`, which prints all that was kept.`;
      const blocks = [
        { lines: [factLine(unrecordedFact(work, now))], weight: 4, least: 300 },
        ...askedBlocks(work, share, "What the user asked, in their words:"),
        ...fileBlocks(work.files, budget === Infinity ? Infinity : MAX_FILES_SHOWN),
        quote(
          `Its last message${work.isMessageEarlier ? ", from before the last prompt" : ""}, unchecked:`,
          work.message,
          2,
          share / 5,
        ),
        quote("Its summary of the conversation, unchecked:", work.summary, 0),
        { lines: [index === 0 ? CHECK + next : next.trim()].filter(Boolean), weight: 2 },
      ];
      const text = renderBlocks(share === Infinity ? blocks : fitBlocks(blocks, Math.floor(share)));
      room -= byteLength(text);
      return text;
    })
    .join("");
}

/** What a conversation is told of itself after a compaction. `foreign` names an open thread that it has not taken up. */
export function ownRequestText(
  words: Words,
  files: readonly WorkFile[],
  foreign: string | undefined,
  budget: number,
): string {
  const caution =
    `Your context was compacted, and no note of yours is open. The note ${foreign ?? ""} is an earlier worker's: go on ` +
    `with it (\`majordomus continue ${foreign ?? ""}\`) only if that is the job that you were given.`;
  const blocks = [
    ...askedBlocks(words, budget, "This is your own job, in the user's words:"),
    { title: "What you have changed that no handover covers:", lines: fileLines(files, MAX_FILES_SHOWN), weight: 1 },
    { lines: foreign === undefined ? [] : [caution], weight: 4 },
  ];
  return renderBlocks(fitBlocks(blocks, budget));
}

/** The note as it was stored, when git had no time to say how it relates to the code. */
export function uncheckedNoteText(
  cause: string,
  note: { id: string; text: string } | undefined,
  budget: number,
): string {
  const facts: Fact[] = [
    ["Left out", `${cause}, so nothing here was compared with the code; \`majordomus briefing\` waits for git`],
  ];
  if (note) facts.unshift(["Majordomus handover", note.id]);
  const blocks = [
    { lines: facts.map(factLine), weight: 1 },
    quote("The note, in an earlier worker's words:", note?.text, 1, budget - 600),
  ];
  return renderBlocks(fitBlocks(blocks, budget));
}

/** One line. `restore` is the id of a snapshot that holds the work. */
export function unrecordedFact(work: UnrecordedWork, now: number, restore?: string): Fact {
  const { files, status, ending, prompts } = work;
  const agent = `an agent (${HOST_TITLES[work.conversation.host]}, last seen ${describeAge(work.seen.at, now)})`;
  const sure = files.filter(({ isUnsure }) => !isUnsure).length;
  const verb = sure === files.length ? "changed" : sure > 0 ? "changed up to" : "may have changed";
  const deed = `${agent} ${verb} ${counted(files.length, "file")} ${work.hasRecord ? "after this note" : "on this branch"}`;
  // A note has the first request already.
  const request = prompts.at(work.hasRecord ? -1 : 0);
  const asked =
    request === undefined ? "" : `; it was asked: ${JSON.stringify(shorten(request.replace(/\s+/g, " "), 100))}`;
  const next = `to go on: majordomus continue ${work.id}`;
  if (status === "unbegun") return ["Cut off", `${agent} met a usage limit before it changed a file${asked}; ${next}`];
  if (status === "gone") {
    const back = restore === undefined ? "" : `; \`majordomus restore ${restore}\` brings them back`;
    return ["Work gone", `the changes of ${agent} to ${counted(files.length, "file")} are no longer here${back}`];
  }
  if (status === "committed") return ["Unrecorded work", `${deed}, all committed, and ended its turn`];
  return [
    "Unrecorded work",
    `${deed} and left no handover; ${ending ? ENDING_WORDS[ending] : "it was cut off, or is still at work"}`,
  ];
}

function askedBlocks({ prompts: [request, ...later], plan, todos }: Words, room: number, title: string): Block[] {
  const first = quote(title, request, 8, room * (later.length > 0 || plan ? 0.3 : 0.5));
  const list = todos.map(({ text, isDone }) => `- [${isDone ? "x" : " "}] ${text}`).join("\n");
  return [
    first,
    ...laterPrompts(later, room * 0.6 - byteLength(renderBlocks([first]))),
    quote("The approved plan:", plan, 3),
    quote("The to-do list, as last written:", list, 2),
  ];
}

/** Those that say most, oldest first. */
function laterPrompts(prompts: readonly string[], room: number): Block[] {
  const blocks = prompts.map((text) =>
    quote("Then the user said:", text, 8, room === Infinity ? room : Math.min(LATER_PROMPT_BYTES, room / 2)),
  );
  if (room === Infinity) return blocks;
  // Distinct words, so that a pasted log counts for little. Han and kana have no spaces, and count by the character.
  const worth = prompts.map((text) => new Set(text.toLowerCase().match(/[\u3040-\u9fff]|[^\s\d!-/:-@]{2,}/g)).size);
  const chosen = new Set<Block>();
  const ranked = blocks.map((block, index) => ({ block, worth: worth[index] ?? 0 })).reverse();
  for (const { block } of ranked.sort((left, right) => right.worth - left.worth)) {
    const size = byteLength(renderBlocks([block]));
    if (size > room || chosen.size === MAX_LATER_PROMPTS) continue;
    chosen.add(block);
    room -= size;
  }
  const left = blocks.length - chosen.size;
  return [
    ...blocks.filter((block) => chosen.has(block)),
    { lines: left > 0 ? [`Left out: ${counted(left, "later prompt")}`] : [], weight: 8 },
  ];
}

function fileBlocks(files: readonly WorkFile[], most: number): Block[] {
  const isMixed = files.some(({ isUnsure }) => !isUnsure);
  const doubted = files.filter(({ isUnsure }) => isMixed && isUnsure);
  const sure = files.filter(({ isUnsure }) => !isMixed || !isUnsure);
  return [
    { title: "What changed while that agent worked:", lines: fileLines(sure, most), weight: 3 },
    { title: "What it may have changed, or someone else:", lines: fileLines(doubted, most), weight: 1 },
  ];
}

function fileLines(files: readonly WorkFile[], most: number): string[] {
  const facts = files.slice(0, most).map(fileFact);
  if (files.length > most) facts.push(["More", counted(files.length - most, "file")]);
  return facts.map(factLine);
}

/** In about `bytes`, marks and escapes included, and with both of its ends. */
function quote(title: string, text: string | undefined, weight: number, bytes = Infinity): Block {
  const marked = text ? quoteLines(text).join("\n") : "";
  const lines = marked === "" ? [] : bothEnds(marked, Math.max(60, Math.floor(bytes))).split("\n");
  return { title, lines: lines.map((line) => (line.startsWith("|") ? line : `|${line}`)), weight };
}
