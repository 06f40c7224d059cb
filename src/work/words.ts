// What was said in a thread. The host's transcript is the source, and the journal stands in when none can be read.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { HOST_TITLES } from "../base/conversation";
import { errorMessage } from "../base/errors";
import type { LoggedTurn } from "../base/results";
import { isoSeconds, MINUTE } from "../base/time";
import type { Todo, Transcript, TurnWords } from "../base/transcript";
import { findWorktree } from "../git/worktrees";
import { locateTranscript, readTranscript } from "../hosts/transcripts";
import { maskLikelySecrets } from "../secrets/likely";
import { readWithheld, type Journal, type KeptWords } from "../store/journal";
import { isWithin, realPath } from "../store/layout";
import type { Keeps } from "../store/policy-file";
import { keptWordsOf } from "./notes";
import type { Work } from "./read";
import { filesOf, type Thread, type Turn } from "./thread";
import { journalKey, lastEvent, promptHash } from "./turns";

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

/** One conversation's turns, each with the id of its thread. */
type ConversationWords = Omit<ThreadWords, "turns"> & { turns: (SaidTurn & { thread: string })[] };

/** Hooks run before a host writes the prompt down, or just after. */
const SAME_MOMENT = 5000;

/** Returns the function that reads a thread's words. Each transcript is read once, however many threads it is in. */
export function wordsReader(work: Work, keeps: Keeps): (thread: Thread) => ThreadWords {
  const withheld = readWithheld(work.store);
  const read = new Map<Journal, ConversationWords>();
  const wordsOf = (journal: Journal): ConversationWords => {
    const until = Math.max(withheld.get("*") ?? 0, withheld.get(journalKey(journal) ?? "") ?? 0);
    return (
      read.get(journal) ??
      (read.set(journal, conversationWords(work, journal, until)).get(journal) as ConversationWords)
    );
  };
  return (thread) => {
    const parts = [...new Set(thread.turns.map(({ journal }) => journal).reverse())].reverse().map(wordsOf);
    const turns = parts
      .flatMap((part) => part.turns.filter((turn) => turn.thread === thread.id))
      .sort((left, right) => left.order - right.order);
    // A conversation's list is of whatever it did last.
    const current = parts.filter((part) => part.turns.at(-1)?.thread === thread.id);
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

function conversationWords(work: Work, journal: Journal, withheldUntil: number): ConversationWords {
  const steps = work.threads
    .flatMap(({ turns }) => turns.filter((turn) => turn.journal === journal))
    .sort((left, right) => left.prompt.order - right.prompt.order);
  const kept = keptWordsOf(work, steps);
  const fromJournal = (step: Turn, words: KeptWords | undefined): ConversationWords["turns"][number] => ({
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
  const { transcript, modifiedAt: writtenAt = Infinity, remark } = transcriptOf(work, journal, steps);
  const said = transcript
    ? turnsHere(
        transcript,
        steps.map(({ worktree }) => worktree ?? ""),
        work.store.commonDir,
      ).filter(({ at }) => at > withheldUntil)
    : [];
  if (!transcript || said.length === 0) {
    return {
      turns: steps.map((step, index) => fromJournal(step, kept[index])),
      todos: kept.findLast((words) => words?.todos)?.todos ?? [],
      summary: kept.findLast((words) => words?.summary)?.summary,
      remarks: remark === undefined ? [] : [remark],
    };
  }

  const matches = matchTurns(steps, said);
  const [first] = steps;
  // Turns from before the hooks were set up are of the conversation's first thread, unless that was somebody else's.
  const hasJoined = journal.events.some(
    (event) => event.kind === "joined" && event.order <= (first?.end?.order ?? Infinity),
  );
  let owner = hasJoined || first?.prompt.thread !== undefined ? undefined : first;
  let order = (first?.prompt.order ?? 0) - 1;
  const turns = said.flatMap((words): ConversationWords["turns"] => {
    const own = matches.get(words) ?? [];
    const step = own.at(-1);
    owner = step ?? owner;
    // One that no hook saw stands just after the one before it.
    order = Math.max(order + 1 / said.length / 2, own[0]?.prompt.order ?? 0);
    const reply = words.reply ?? (step && kept[steps.indexOf(step)]?.reply);
    return owner ? [{ ...words, ...factsOf(owner, own), order, reply, ending: words.ending ?? step?.ending }] : [];
  });
  const matched = new Set([...matches.values()].flat());
  steps.forEach((step, index) => {
    if (matched.has(step)) return;
    // The transcript has not got it yet, or has lost it to `forget` along with other work. Else it was rewound.
    const isUnwritten = step.prompt.clock > writtenAt - 1000 && !steps.slice(index).some((later) => matched.has(later));
    const words = isUnwritten || step.prompt.clock <= withheldUntil ? kept[index] : undefined;
    if (words ?? step.files.size > 0) turns.push(fromJournal(step, words));
  });
  const isListWithheld = transcript.turns.some(({ at }) => at <= withheldUntil);
  return {
    turns: turns.sort((left, right) => left.order - right.order),
    todos: isListWithheld ? [] : transcript.todos,
    remarks: [],
    limitResetsAt: transcript.limitResetsAt,
  };
}

function factsOf(
  { thread, agent = "", conversation, prompt }: Turn,
  steps: Turn[],
): Pick<SaidTurn, "number" | "agent" | "steps" | "order" | "conversation"> & { thread: string } {
  return { number: 0, thread, agent, conversation, steps, order: prompt.order };
}

function transcriptOf(
  { world, store }: Work,
  journal: Journal,
  steps: readonly Turn[],
): { transcript?: Transcript; modifiedAt?: number; remark?: string } {
  const { conversation, transcript } = journal;
  if (transcript) return { transcript };
  // What came from another machine has all its words with it, if it has any.
  if (!conversation || steps.every(({ worktree }) => worktree === undefined)) return {};
  const fallback = (cause: string): string =>
    `${HOST_TITLES[conversation.host]}'s transcript ${cause}, so its turns have only the prompt and the last reply that the hooks kept.`;
  let path = lastEvent(journal, "conversation")?.transcript;
  try {
    const file = locateTranscript(conversation, path, steps[0]?.worktree ?? store.root, world.env);
    if (!file) return { remark: fallback("was not found") };
    path = file.path;
    return { transcript: readTranscript(file, world.env), modifiedAt: file.modifiedAt };
  } catch (error) {
    return { remark: fallback(`${path ?? ""} cannot be read (${errorMessage(error)})`) };
  }
}

/** Of a conversation that began outside these worktrees, only the turns that stood or edited in one count. */
export function turnsHere({ turns }: Transcript, roots: readonly string[], commonDir: string): TurnWords[] {
  const known = new Map<string, boolean>();
  const isHere = (path: string): boolean => {
    if (!known.has(path))
      known.set(
        path,
        [...new Set(roots)].some((root) => pathInWorktree(root, commonDir, path) !== undefined),
      );
    return known.get(path) === true;
  };
  const began = turns.find(({ folders }) => folders.length > 0)?.folders[0];
  return began === undefined || isHere(began)
    ? turns
    : turns.filter(({ folders, edited }) => folders.some(isHere) || edited.some(isHere));
}

/** From the root, which is "". Undefined outside it, and in another worktree of the repository that lies within it. */
export function pathInWorktree(root: string, commonDir: string, path: string): string | undefined {
  // The host may have reached the worktree through a link, and the file may be gone.
  const real = realPath(path) ?? join(realPath(dirname(path)) ?? dirname(path), basename(path));
  if (root === "" || !isWithin(real, root)) return undefined;
  const inner = findWorktree(existsSync(real) && statSync(real).isDirectory() ? real : dirname(real));
  return inner && inner.root !== root && inner.commonDir === commonDir
    ? undefined
    : relative(root, real).replaceAll(sep, "/");
}

/** The steps that stand for each of a transcript's turns: by their prompts, and failing that by their time. */
function matchTurns(steps: readonly Turn[], said: readonly TurnWords[]): Map<TurnWords, Turn[]> {
  const byHash = new Map<string | undefined, TurnWords[]>();
  for (const turn of steps.some(({ prompt }) => prompt.hash) ? said : []) {
    for (const { text } of turn.prompts) byHash.set(promptHash(text), [...(byHash.get(promptHash(text)) ?? []), turn]);
  }
  const found = new Map<Turn, TurnWords>();
  const apart = ({ prompt }: Turn, { at, endedAt }: TurnWords): number =>
    Math.min(...[prompt.clock, prompt.at].map((time) => Math.max(0, at - time, time - endedAt)));
  const matchByPrompt = (within: number): void => {
    for (const step of steps) {
      const alike = byHash.get(step.prompt.hash) ?? [];
      const index = alike.findIndex((turn) => apart(step, turn) <= within);
      if (index >= 0) found.set(step, alike.splice(index, 1)[0] as TurnWords);
    }
  };
  matchByPrompt(MINUTE);
  // The two clocks need not agree, as when a container's transcript is read outside it.
  if (found.size === 0) matchByPrompt(Infinity);
  const taken = new Set(found.values());
  const byTime = new Map(said.map((turn) => [turn.at, turn]));
  for (const step of steps.filter((each) => !found.has(each))) {
    const isNear = (turn: TurnWords): boolean =>
      !taken.has(turn) && Math.abs(turn.at - step.prompt.clock) <= SAME_MOMENT;
    const turn =
      byTime.get(step.prompt.clock) ??
      said.find(isNear) ??
      (step.prompt.hash === undefined ? said.find((each) => apart(step, each) === 0) : undefined);
    if (turn) taken.add(found.set(step, turn).get(step) as TurnWords);
  }
  const matches = new Map<TurnWords, Turn[]>();
  for (const step of steps)
    if (found.has(step))
      matches.set(found.get(step) as TurnWords, [...(matches.get(found.get(step) as TurnWords) ?? []), step]);
  return matches;
}

/** The turn as JSON gives it. `text` masks, and may cut. */
export function loggedTurn(turn: SaidTurn, text: (whole: string) => string = maskLikelySecrets): LoggedTurn {
  return {
    number: turn.number,
    id: turn.steps.at(-1)?.id ?? null,
    agent: turn.agent,
    created_at: isoSeconds(turn.at),
    prompts: turn.prompts.map(({ kind, text: said, about }) => ({
      kind,
      text: text(said),
      about: about && text(about),
    })),
    reply: turn.reply === undefined ? null : text(turn.reply),
    results: turn.results.map((result) => text(result)),
    plan: turn.plan === undefined ? null : text(turn.plan),
    files: filesOf(turn.steps),
    ending: turn.ending ?? null,
  };
}
