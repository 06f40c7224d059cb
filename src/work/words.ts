// What was said in a thread. The host's transcript is the source, and the journal stands in when none can be read.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import {
  callerKey,
  conversationKey,
  HOST_TITLES,
  type Caller,
  type Transcript,
  type TurnWords,
} from "../base/conversation";
import { errorMessage } from "../base/failure";
import { MINUTE } from "../base/time";
import { remembering } from "../base/world";
import { findWorktree } from "../git/worktrees";
import type { TranscriptFile } from "../hosts/reader";
import { locateTranscript, readTranscript } from "../hosts/transcripts";
import { readWithheld, type Journal, type KeptWords } from "../store/journal";
import { keepsOf } from "../store/policy-file";
import { isWithin, realPath } from "../store/workspace";
import { withSlashes } from "../system/files";
import { keptWordsOf } from "./notes";
import type { Work } from "./read";
import type { Thread, Turn } from "./thread";
import { lastEvent, promptHash } from "./turns";

/** A turn with its words, which are not yet masked. */
export interface TurnWithWords
  extends Omit<TurnWords, "edited" | "folders">, Pick<Turn, "thread" | "conversation" | "order"> {
  /** From 1, within its thread. */
  number: number;
  agent: string;
  /** The steps that stand for it: several when prompts were queued, and none when no hook saw it. */
  steps: Turn[];
}

export interface ThreadWords extends Pick<Transcript, "todos" | "limitResetsAt"> {
  turns: TurnWithWords[];
  /** Of a conversation whose journal an earlier release wrote, and whose transcript is gone. */
  summary?: string;
  /** Why words may be lacking. */
  remarks: string[];
}

/** A transcript, when it was last written to, and the time up to which `forget` withholds its turns. */
type WorktreeTranscript = Transcript & { writtenAt?: number; withheldUntil?: number };

/** Hooks run before a host writes the prompt down, or just after. */
const SAME_MOMENT = 5000;

/** Returns the function that reads a thread's words. Each transcript is read once, however many threads it is in. */
export function wordsReader(work: Work): (thread: Thread) => ThreadWords {
  const keeps = keepsOf(work);
  const wordsOf = remembering((journal: Journal) => conversationWords(work, journal));
  const what = keeps.replies ? "The user's words are" : "The conversation is";
  const why = keeps.isCertain
    ? "as the policy or git's `majordomus` settings ask"
    : "since a policy that may ask so cannot be read";
  // A plan and a to-do list repeat the user's words, so they go with the prompts.
  const withheld = {
    ...(!keeps.prompts && { prompts: [], plan: undefined }),
    ...(!keeps.replies && { reply: undefined, results: [], commands: [] }),
  };
  return (thread) => {
    // A teammate's later turns bear the thread's id too, but are no part of what the user took over.
    const isOfThread = ({ thread: id, steps }: TurnWithWords): boolean =>
      id === thread.id && steps.every(({ teammate }) => teammate === thread.teammate);
    const parts = [...new Set(thread.turns.map(({ journal }) => journal).reverse())].reverse().map(wordsOf);
    const turns = parts
      .flatMap((part) => part.turns.filter(isOfThread))
      .sort(byOrder)
      .map((turn, index) => ({ ...turn, ...withheld, number: index + 1 }));
    if (!keeps.prompts && turns.length > 0) return { turns, todos: [], remarks: [`${what} left out, ${why}.`] };
    // A chat's to-do list belongs to the thread of its last turn.
    const current = parts.filter((part) => part.turns.slice(-1).some(isOfThread));
    return {
      turns,
      todos: current.findLast(({ todos }) => todos.length > 0)?.todos ?? [],
      summary: current.findLast(({ summary }) => summary)?.summary,
      remarks: [...new Set(parts.flatMap(({ remarks }) => remarks))],
      limitResetsAt: current.at(-1)?.limitResetsAt,
    };
  };
}

/** Whether the caller is in this turn now. */
export function isCallersTurn({ caller }: { caller: Caller }, { conversation, ending }: TurnWithWords): boolean {
  return conversation !== undefined && conversation === callerKey(caller) && ending === undefined;
}

function byOrder(left: { order: number }, right: { order: number }): number {
  return left.order - right.order;
}

function conversationWords(work: Work, journal: Journal): ThreadWords {
  const steps = work.threads
    .flatMap(({ turns }) => turns.filter((turn) => turn.journal === journal))
    .sort((left, right) => byOrder(left.prompt, right.prompt));
  const kept = keptWordsOf(work, steps);
  const { transcript, remark } = transcriptOf(work, journal, steps);
  if (transcript?.turns.length) return { ...transcript, turns: mergedTurns(steps, kept, transcript), remarks: [] };

  // Words that came by `sync` may be somebody else's, and a later turn's may have stayed behind.
  const { teammate } = lastEvent(journal, "conversation") ?? {};
  const remarks = [
    remark,
    teammate && `Some turns are of a teammate's conversation: their "User" is ${teammate}.`,
    steps.some(({ worktree }, index) => worktree === undefined && !kept[index]) &&
      "Turns of another machine lack their words: `majordomus sync --code --chat` there sends them.",
  ];
  return {
    turns: steps.map((step, index) => turnOfHooks(step, kept[index])),
    todos: kept.findLast((words) => words?.todos)?.todos ?? [],
    summary: kept.findLast((words) => words?.summary)?.summary,
    remarks: remarks.flatMap((each) => each || []),
  };
}

function turnOfHooks(step: Turn, words: Partial<KeptWords> = {}): TurnWithWords {
  const { prompts = [], results = [], commands = [], reply, plan } = words;
  const { prompt, at: endedAt, ending } = step;
  return { ...factsOf(step, [step]), at: prompt.at, endedAt, prompts, results, commands, reply, plan, ending };
}

function factsOf(
  { thread, agent = "", conversation, prompt }: Turn,
  steps: Turn[],
): Omit<TurnWithWords, keyof TurnWords> {
  return { number: 0, thread, agent, conversation, steps, order: prompt.order };
}

/** The transcript's turns, each with its steps. `kept` are the journal's words for each step. */
function mergedTurns(steps: Turn[], kept: (KeptWords | undefined)[], transcript: WorktreeTranscript): TurnWithWords[] {
  const { writtenAt = Infinity, withheldUntil = 0 } = transcript;
  const matches = matchTurns(steps, transcript.turns);
  const lastMatched = steps.findLastIndex((step) => matches.has(step));
  const stepsOf = new Map<TurnWords, Turn[]>(transcript.turns.map((words) => [words, []]));
  const turns: TurnWithWords[] = [];
  for (const [index, step] of steps.entries()) {
    const match = matches.get(step);
    // A turn that the transcript lacks is not written there yet, or was withheld by `forget`; any other was rewound.
    const isUnwritten = step.prompt.clock > writtenAt - 1000 && index > lastMatched;
    const words = isUnwritten || step.prompt.clock <= withheldUntil ? kept[index] : undefined;
    if (match) stepsOf.get(match)?.push(step);
    else if (words ?? step.files.size > 0) turns.push(turnOfHooks(step, words));
  }

  // Turns from before the hooks were set up join the chat's first thread, unless it took that up by `continue`.
  const [first] = steps as [Turn];
  const hasJoined = first.journal.events.some(
    (event) => event.kind === "joined" && event.order <= (first.end?.order ?? Infinity),
  );
  let owner = hasJoined || first.prompt.thread !== undefined ? undefined : first;
  let order = first.prompt.order - 1;
  for (const [words, own] of stepsOf) {
    const step = own.at(-1);
    owner = step ?? owner;
    // A turn that no hook saw has no order, and gets a fraction more than the turn before it.
    order = Math.max(order + 1 / stepsOf.size / 2, own[0]?.prompt.order ?? 0);
    // A transcript may lag behind the stop hook.
    const reply = words.reply ?? (step?.ending === "done" ? kept[steps.indexOf(step)]?.reply : undefined);
    if (owner) turns.push({ ...words, ...factsOf(owner, own), order, reply, ending: words.ending ?? step?.ending });
  }
  return turns.sort(byOrder);
}

/** The transcript's turn for each step: by its prompt, and failing that by its time. */
function matchTurns(steps: readonly Turn[], said: readonly TurnWords[]): Map<Turn, TurnWords> {
  // A step that was made from the transcript has no hash, and the very time of its turn.
  const byKey = new Map<string | number, TurnWords[]>();
  const isHashed = steps.some(({ prompt }) => prompt.hash);
  for (const turn of said) {
    for (const key of [turn.at, ...(isHashed ? turn.prompts.map(({ text }) => promptHash(text)) : [])])
      byKey.set(key, [...(byKey.get(key) ?? []), turn]);
  }
  const found = new Map<Turn, TurnWords>();
  const apart = ({ prompt }: Turn, { at, endedAt }: TurnWords): number =>
    Math.min(...[prompt.clock, prompt.at].map((time) => Math.max(0, at - time, time - endedAt)));
  // The two clocks need not agree, as when a container's transcript is read outside it.
  for (const within of [MINUTE, Infinity]) {
    for (const step of found.size === 0 ? steps : []) {
      const alike = byKey.get(step.prompt.hash ?? step.prompt.clock) ?? [];
      const index = alike.findIndex((turn) => apart(step, turn) <= within);
      if (index >= 0) found.set(step, alike.splice(index, 1)[0] as TurnWords);
    }
  }
  const taken = new Set(found.values());
  for (const step of steps.filter((each) => !found.has(each))) {
    const turn =
      said.find((each) => !taken.has(each) && Math.abs(each.at - step.prompt.clock) <= SAME_MOMENT) ??
      said.find((each) => step.prompt.hash === undefined && apart(step, each) === 0);
    if (!turn) continue;
    found.set(step, turn);
    taken.add(turn);
  }
  return found;
}

function transcriptOf(
  work: Work,
  journal: Journal,
  steps: Turn[],
): { transcript?: WorktreeTranscript; remark?: string } {
  const { conversation, transcript } = journal;
  const roots = [...new Set(steps.flatMap(({ worktree }) => worktree ?? []))];
  // What came from another machine has all its words with it, if it has any.
  if (transcript || !conversation || !roots[0]) return { transcript };
  const file = locateTranscript(conversation, lastEvent(journal, "conversation")?.transcript, roots[0], work.world.env);
  let cause = "was not found";
  try {
    if (file) return { transcript: readWorktreeTranscript(work, file, roots) };
  } catch (error) {
    cause = `${file?.path ?? ""} cannot be read (${errorMessage(error)})`;
  }
  const loss = "so its turns have only the prompt and the last reply that the hooks kept";
  return { remark: `${HOST_TITLES[conversation.host]}'s transcript ${cause}, ${loss}.` };
}

/** Without what was forgotten. Of one that began outside these worktrees, only the turns that stood or edited in one. */
export function readWorktreeTranscript(work: Work, file: TranscriptFile, roots: readonly string[]): WorktreeTranscript {
  const transcript = readTranscript(file, work.world.env);
  const isHere = remembering((path: string) => roots.some((root) => pathInWorktree(work, root, path) !== undefined));
  const began = transcript.turns.find(({ folders }) => folders.length > 0)?.folders[0];
  const isAllHere = began === undefined || isHere(began);
  const withheld = readWithheld(work.store);
  const withheldUntil = Math.max(withheld.get("*") ?? 0, withheld.get(conversationKey(file)) ?? 0);
  const kept = transcript.turns.filter(({ at }) => at > withheldUntil);
  const turns = kept.filter(({ folders, edited }) => isAllHere || folders.some(isHere) || edited.some(isHere));
  // The list may repeat forgotten words, or be that of work in another project.
  const hasList = turns.at(-1) === kept.at(-1) && kept.length === transcript.turns.length;
  return { ...transcript, turns, todos: hasList ? transcript.todos : [], writtenAt: file.modifiedAt, withheldUntil };
}

/** The path from `root`. Undefined outside it, and in a nested worktree or repository that is no submodule. */
export function pathInWorktree({ store: { commonDir } }: Work, root: string, path: string): string | undefined {
  // The host may have reached the worktree through a link, and the file may be gone.
  const real = realPath(path) ?? join(realPath(dirname(path)) ?? dirname(path), basename(path));
  if (!isWithin(real, root)) return undefined;
  const inner = findWorktree(existsSync(real) && statSync(real).isDirectory() ? real : dirname(real));
  const isOwn =
    !inner || inner.root === root || (inner.commonDir !== commonDir && isWithin(inner.commonDir, commonDir));
  return isOwn ? withSlashes(relative(root, real)) : undefined;
}
