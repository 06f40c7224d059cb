// What was said in a thread. The host's transcript is the source, and the journal stands in when none can be read.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import {
  conversationKey,
  HOST_TITLES,
  type Conversation,
  type Todo,
  type Transcript,
  type TurnWords,
} from "../base/conversation";
import { errorMessage } from "../base/failure";
import { remembering } from "../base/remembering";
import type { LoggedTurn } from "../base/results";
import { isoSeconds, MINUTE } from "../base/time";
import { findWorktree } from "../git/worktrees";
import type { TranscriptFile } from "../hosts/reader";
import { locateTranscript, readTranscript } from "../hosts/transcripts";
import { maskLikelySecrets } from "../secrets/likely";
import { readWithheld, type Journal, type KeptWords } from "../store/journal";
import type { Keeps } from "../store/policy-file";
import { isWithin, realPath } from "../store/workspace";
import { keptWordsOf } from "./notes";
import type { Work } from "./read";
import { filesOf, type Thread, type Turn } from "./thread";
import { lastEvent, promptHash } from "./turns";

/** A turn with its words, which are not yet masked. */
export interface SaidTurn extends Omit<TurnWords, "edited" | "folders" | "continued"> {
  /** From 1, within its thread. */
  number: number;
  agent: string;
  /** The steps that stand for it: several when prompts were queued, and none when no hook saw it. */
  steps: Turn[];
  /** Places it among the thread's notes, and other conversations' turns. */
  order: number;
  conversation: string | undefined;
  thread: string;
}

export interface ThreadWords {
  turns: SaidTurn[];
  /** That of the last conversation that had one. */
  todos: Todo[];
  /** Of a conversation whose journal an earlier release wrote, and whose transcript is gone. */
  summary?: string;
  /** Why words may be lacking. */
  remarks: string[];
  limitResetsAt?: number;
}

/** Hooks run before a host writes the prompt down, or just after. */
const SAME_MOMENT = 5000;

/** Returns the function that reads a thread's words. Each transcript is read once, however many threads it is in. */
export function wordsReader(work: Work, keeps: Keeps): (thread: Thread) => ThreadWords {
  const wordsOf = remembering((journal: Journal) => conversationWords(work, journal));
  return (thread) => {
    // A teammate's later turns bear the thread's id too, but are no part of what the user took over.
    const isOfThread = ({ thread: id, steps }: SaidTurn & { thread: string }): boolean =>
      id === thread.id && steps.every(({ teammate }) => teammate === thread.teammate);
    const parts = [...new Set(thread.turns.map(({ journal }) => journal).reverse())].reverse().map(wordsOf);
    const turns = parts
      .flatMap((part) => part.turns.filter(isOfThread))
      .sort((left, right) => left.order - right.order);
    // A conversation's list is of whatever it did last.
    const current = parts.filter((part) => part.turns.slice(-1).some(isOfThread));
    const words: ThreadWords = {
      turns: turns.map((turn, index) => ({ ...turn, number: index + 1 })),
      todos: current.findLast(({ todos }) => todos.length > 0)?.todos ?? [],
      summary: current.findLast(({ summary }) => summary)?.summary,
      remarks: [...new Set(parts.flatMap(({ remarks }) => remarks))],
      limitResetsAt: current.at(-1)?.limitResetsAt,
    };
    return keeps.prompts || turns.length === 0 ? words : withoutOptedOut(words, keeps);
  };
}

/** A plan and a to-do list repeat the user's words, so they go with the prompts. */
function withoutOptedOut({ turns }: ThreadWords, keeps: Keeps): ThreadWords {
  const agents = keeps.replies ? {} : { reply: undefined, results: [], commands: [] };
  const what = keeps.replies ? "The user's words are" : "The conversation is";
  const why = keeps.isCertain
    ? "as the policy or git's `majordomus` settings ask"
    : "since a policy that may ask so cannot be read";
  return {
    turns: turns.map((turn) => ({ ...turn, prompts: [], plan: undefined, ...agents })),
    todos: [],
    remarks: [`${what} left out, ${why}.`],
  };
}

function conversationWords(work: Work, journal: Journal): ThreadWords {
  const steps = work.threads
    .flatMap(({ turns }) => turns.filter((turn) => turn.journal === journal))
    .sort((left, right) => left.prompt.order - right.prompt.order);
  const kept = new Map(keptWordsOf(work, steps).map((words, index) => [steps[index], words]));
  const fromJournal = (step: Turn, words: KeptWords | undefined): SaidTurn => ({
    ...factsOf(step, [step]),
    at: step.prompt.at,
    endedAt: step.at,
    prompts: words?.prompts ?? [],
    reply: words?.reply,
    results: words?.results ?? [],
    plan: words?.plan,
    commands: words?.commands ?? [],
    ending: step.ending,
  });
  const { transcript, writtenAt = Infinity, remark } = transcriptOf(work, journal, steps);
  if (!transcript?.turns.length) {
    return {
      turns: steps.map((step) => fromJournal(step, kept.get(step))),
      todos: [...kept.values()].findLast((words) => words?.todos)?.todos ?? [],
      summary: [...kept.values()].findLast((words) => words?.summary)?.summary,
      remarks:
        remark === undefined
          ? awayRemarks(
              journal,
              steps.filter((step) => !kept.get(step)),
            )
          : [remark],
    };
  }

  const said = transcript.turns;
  const matches = matchTurns(steps, said);
  const stepsOf = new Map<TurnWords, Turn[]>(said.map((words) => [words, []]));
  for (const step of steps) stepsOf.get(matches.get(step) as TurnWords)?.push(step);
  const [first] = steps;
  // Turns from before the hooks were set up are of the conversation's first thread, unless that was somebody else's.
  const hasJoined = journal.events.some(
    (event) => event.kind === "joined" && event.order <= (first?.end?.order ?? Infinity),
  );
  let owner = hasJoined || first?.prompt.thread !== undefined ? undefined : first;
  let order = (first?.prompt.order ?? 0) - 1;
  const turns = [...stepsOf].flatMap(([words, own]): SaidTurn[] => {
    const step = own.at(-1);
    owner = step ?? owner;
    // One that no hook saw stands just after the one before it.
    order = Math.max(order + 1 / said.length / 2, own[0]?.prompt.order ?? 0);
    // A transcript may lag behind the stop hook.
    const reply = words.reply ?? (step?.ending === "done" ? kept.get(step)?.reply : undefined);
    return owner ? [{ ...words, ...factsOf(owner, own), order, reply, ending: words.ending ?? step?.ending }] : [];
  });
  const lastMatched = steps.findLastIndex((step) => matches.has(step));
  const until = withheldUntil(work, transcript);
  for (const [index, step] of steps.entries()) {
    if (matches.has(step)) continue;
    // A turn that the transcript lacks is not written there yet, or was withheld by `forget`; any other was rewound.
    const isUnwritten = step.prompt.clock > writtenAt - 1000 && index > lastMatched;
    const words = isUnwritten || step.prompt.clock <= until ? kept.get(step) : undefined;
    if (words ?? step.files.size > 0) turns.push(fromJournal(step, words));
  }
  return { ...transcript, turns: turns.sort((left, right) => left.order - right.order), remarks: [] };
}

/** Words that came by `sync` may be somebody else's, and a later turn's may have stayed behind. */
function awayRemarks(journal: Journal, wordless: readonly Turn[]): string[] {
  const { teammate } = lastEvent(journal, "conversation") ?? {};
  const isLacking = wordless.some(({ worktree }) => worktree === undefined);
  return [
    ...(teammate === undefined ? [] : [`Some turns are of a teammate's conversation: their "User" is ${teammate}.`]),
    ...(isLacking
      ? ["Turns of another machine lack their words: `majordomus sync --code --chat` there sends them."]
      : []),
  ];
}

function factsOf({ thread, agent = "", conversation, prompt }: Turn, steps: Turn[]): Omit<SaidTurn, keyof TurnWords> {
  return { number: 0, thread, agent, conversation, steps, order: prompt.order };
}

function transcriptOf(
  work: Work,
  journal: Journal,
  steps: readonly Turn[],
): { transcript?: Transcript; writtenAt?: number; remark?: string } {
  const { conversation, transcript } = journal;
  const roots = [...new Set(steps.flatMap(({ worktree }) => worktree ?? []))];
  // What came from another machine has all its words with it, if it has any.
  if (transcript || !conversation || roots[0] === undefined) return { transcript };
  const fallback = (cause: string): string =>
    `${HOST_TITLES[conversation.host]}'s transcript ${cause}, so its turns have only the prompt and the last reply that the hooks kept.`;
  let path = lastEvent(journal, "conversation")?.transcript;
  try {
    const file = locateTranscript(conversation, path, roots[0], work.world.env);
    if (!file) return { remark: fallback("was not found") };
    path = file.path;
    return { transcript: readPartHere(work, file, roots), writtenAt: file.modifiedAt };
  } catch (error) {
    return { remark: fallback(`${path ?? ""} cannot be read (${errorMessage(error)})`) };
  }
}

function withheldUntil({ store }: Work, conversation: Conversation): number {
  const withheld = readWithheld(store);
  return Math.max(withheld.get("*") ?? 0, withheld.get(conversationKey(conversation)) ?? 0);
}

/** Without what was forgotten. Of one that began outside these worktrees, only the turns that stood or edited in one. */
export function readPartHere(work: Work, file: TranscriptFile, roots: readonly string[]): Transcript {
  const transcript = readTranscript(file, work.world.env);
  const isHere = remembering((path: string) => roots.some((root) => pathInWorktree(work, root, path) !== undefined));
  const began = transcript.turns.find(({ folders }) => folders.length > 0)?.folders[0];
  const isAllHere = began === undefined || isHere(began);
  const until = withheldUntil(work, file);
  const turns = transcript.turns.filter(
    ({ at, folders, edited }) => at > until && (isAllHere || folders.some(isHere) || edited.some(isHere)),
  );
  // The list may repeat forgotten words, or be that of work in another project.
  const hasList = turns.at(-1) === transcript.turns.at(-1) && transcript.turns.every(({ at }) => at > until);
  return { ...transcript, turns, todos: hasList ? transcript.todos : [] };
}

/** From the root, which is "". Undefined outside it, and in another worktree or repository within it, but a submodule. */
export function pathInWorktree({ store: { commonDir } }: Work, root: string, path: string): string | undefined {
  // The host may have reached the worktree through a link, and the file may be gone.
  const real = realPath(path) ?? join(realPath(dirname(path)) ?? dirname(path), basename(path));
  if (!isWithin(real, root)) return undefined;
  const inner = findWorktree(existsSync(real) && statSync(real).isDirectory() ? real : dirname(real));
  const isOwn =
    !inner || inner.root === root || (inner.commonDir !== commonDir && isWithin(inner.commonDir, commonDir));
  return isOwn ? relative(root, real).replaceAll(sep, "/") : undefined;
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

/** The turn as JSON gives it, masked. */
export function loggedTurn(turn: SaidTurn): LoggedTurn {
  const mask = maskLikelySecrets;
  return {
    number: turn.number,
    id: turn.steps.at(-1)?.id ?? null,
    agent: turn.agent,
    created_at: isoSeconds(turn.at),
    prompts: turn.prompts.map(({ kind, text, about }) => ({ kind, text: mask(text), about: about && mask(about) })),
    reply: turn.reply === undefined ? null : mask(turn.reply),
    results: turn.results.map(mask),
    plan: turn.plan === undefined ? null : mask(turn.plan),
    files: filesOf(turn.steps),
    ending: turn.ending ?? null,
  };
}
