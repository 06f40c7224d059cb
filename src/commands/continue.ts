import { HOST_TITLES, type Caller, type Conversation, type Host } from "../base/conversation";
import { Failure, orElse } from "../base/failure";
import type { Continuation } from "../base/results";
import { byteLength, safeLine, shellQuote, shorten } from "../base/text";
import type { World } from "../base/world";
import { cutBlock, renderBlocks } from "../briefing/budget";
import { choiceLine, factBlock, factLine, threadFact, type Fact } from "../briefing/facts";
import { checkedBudget } from "../briefing/start";
import { threadText } from "../briefing/thread";
import { capture } from "../code/capture";
import { journalName } from "../store/journal";
import { openWorkspace, worktreeStores } from "../store/workspace";
import { syncNotice } from "../sync/triggers";
import { isTerminal, STDERR, STDIN } from "../system/process";
import { withTranscripts } from "../work/adopt";
import { openWork } from "../work/caller";
import { isOnlyCallers, openThreads, threadsToContinue } from "../work/choose";
import { readContinueFacts, takeUp, withTurnsSeen } from "../work/continue";
import { nameOf, nameOfTurns } from "../work/notes";
import { findStep, readWorkAsStored } from "../work/read";
import { summarise, type Summary } from "../work/summary";
import { isOpen, isUsers, type Thread } from "../work/thread";
import { sweepIfDue } from "../work/turn-changes";
import { readView, readWholeView, type View } from "../work/view";
import { wordsReader } from "../work/words";
import { forShell } from "./briefing";
import type { Invocation, Outcome } from "./command";
import { pickOne } from "./input";

export interface ContinueOptions {
  /** The ID of any step of the thread. With none, the likeliest here. */
  thread?: string;
  /** Only a conversation of this host. */
  from?: Host;
  budget?: number;
  caller?: Caller;
  /** The host that is about to be started on it. */
  startsIn?: Host;
  /** The thread that this conversation was last in. */
  of?: Conversation;
  /** A person may be asked which of several it is to be. */
  mayAsk?: boolean;
}

/** What reaches the model whole in every host's shell. */
const DEFAULT_BUDGET = 16_000;
const MAX_NAMED = 3;
const MAX_LISTED = 9;
/** So many other worktrees' transcripts are looked through when there is nothing to continue here. */
const MAX_SEARCHED = 20;

/** A thread's notes and conversation. It becomes the caller's own. */
export async function continueThread(world: World, options: ContinueOptions): Promise<Continuation> {
  const budget = checkedBudget(options.budget ?? DEFAULT_BUDGET);
  const { thread: reference, from, of } = options;
  const opened = await openWork(world, options.caller, !reference && !from);
  const { work: stored, now = capture(opened) } = withTurnsSeen(opened);
  // With an ID too: an agent with no hooks may have taken the thread further.
  const work = withTranscripts(stored, { from, reference }, now);
  const relayed = of && work.visited.get(journalName(of, ""))?.at(-1);
  const named = reference === undefined ? relayed : findStep(work, reference).thread;
  const view = readView(work, { now, also: named && [named] });
  const likely = (named ?? of) ? [] : likelyThreads(view, from);
  const thread = named ?? (options.mayAsk && !view.caller.host ? picked(view, likely) : likely[0]);
  if (!thread) return nothingToContinue(view, from, budget);

  const continued = readContinueFacts(view, thread);
  takeUp(view, thread, options.startsIn);
  await sweepIfDue(work);
  const others = likely.filter((each) => each !== thread).slice(0, MAX_NAMED);
  const lines = others.map((other) => threadFact(summaryOf(view, other), world.now()));
  const sync = syncNotice(work);
  const closing = [
    ...(sync === undefined ? [] : [factLine(["Sync", sync])]),
    ...(lines.length > 0 ? ["If this is not the work that was meant:", ...factBlock(lines, 1).lines] : []),
  ];
  // By this line a tool hook, and a transcript, tell that the conversation has taken the thread up.
  const opening = `Thread ${continued.summary.id} is now yours.`;
  return forShell(view, budget, (bytes) => threadText(continued, bytes, opening, closing));
}

function likelyThreads(view: View, from: Host | undefined): Thread[] {
  if (!from) return threadsToContinue(view).filter(isUsers);
  return [...new Set([...threadsToContinue(view), ...view.here])].filter(
    (thread) => thread.turns.some(({ agent }) => agent === from) && !thread.teammate && !isOnlyCallers(view, thread),
  );
}

function picked(view: View, likely: Thread[]): Thread | undefined {
  // A mere chat is offered only beside others of its kind.
  const offered = (likely.some(isOpen) ? likely.filter(isOpen) : likely).slice(0, MAX_LISTED);
  if (offered.length < 2) return likely[0];
  const lines = offered.map((thread) => choiceLine(summaryOf(view, thread), view.world.now()));
  return offered[pickOne(lines)];
}

/** With its name, for which no further transcript is read. */
function summaryOf(view: View, thread: Thread): Summary {
  const isAdopted = thread.notes.length === 0 && thread.turns.every(({ journal }) => journal.transcript);
  const name = isAdopted ? nameOfTurns(wordsReader(view)(thread).turns) : nameOf(view, thread, true);
  return summarise(view, thread, name);
}

function nothingToContinue(view: View, from: Host | undefined, budget: number): Continuation {
  const { branch } = view;
  if (from) {
    throw new Failure("not_found", `${HOST_TITLES[from]} has no conversation in this worktree`, {
      hint: "run this in the worktree where it worked; `majordomus board` lists the open work of all",
    });
  }
  const open = readWholeView(view).threads.filter((thread) => isOpen(thread) && !isOnlyCallers(view, thread));
  const known = open.slice(0, MAX_LISTED).map((thread) => openFact(view, thread, ""));
  const others = worktreeStores(view).slice(1, MAX_SEARCHED + 1);
  const facts = [...known, ...others.flatMap(({ root }) => orElse([], () => unhookedWorkIn(view, root)))];
  const block = { ...factBlock(facts, 1), title: "Open work that `continue` takes only by its ID:" };
  const first = `${shorten(safeLine(`There is nothing to continue on ${branch}.`), 200)}\n`;
  const rest = cutBlock(block, budget - byteLength(first));
  return { briefing: first + renderBlocks([rest]), id: null, thread: null, cut: rest !== block, turns: [] };
}

/** A conversation that only its transcript shows is found from its own worktree alone, and so is its ID. */
function unhookedWorkIn({ world, caller, threads }: View, root: string): Fact[] {
  const there = readView(withTranscripts(readWorkAsStored(openWorkspace({ ...world, cwd: root }), { caller }), {}));
  return openThreads(there)
    .filter((thread) => !threads.some(({ id }) => id === thread.id) && !isOnlyCallers(there, thread))
    .map((thread) => openFact(there, thread, ` --repo ${shellQuote(root)}`));
}

function openFact(view: View, thread: Thread, flags: string): Fact {
  const [label, text] = threadFact(summarise(view, thread, nameOf(view, thread, false)), view.world.now(), flags);
  return [`${label}, on ${safeLine(thread.branch)}`, text];
}

export async function run({ world, flags, operands: [given], passedOn }: Invocation): Promise<Outcome> {
  const hosts = flags.text("in")?.split(",") as Host[] | undefined;
  const from = flags.text("from") as Host | undefined;
  const hint = "see `majordomus continue --help`";
  if (from && given !== undefined) throw new Failure("usage", "an ID and --from do not go together", { hint });
  if (!hosts && passedOn.length > 0) throw new Failure("usage", "arguments after -- need --in", { hint });
  if (hosts && new Set(hosts).size < hosts.length) throw new Failure("usage", "--in names a host twice", { hint });

  const thread = flags.has("checkout") ? await (await import("./checkout")).checkOutThread(world, given) : given;
  const options = { thread, from, budget: flags.count("budget"), mayAsk: isTerminal(STDIN) && isTerminal(STDERR) };
  if (!hosts) {
    const result = await continueThread(world, options);
    return { json: result, text: result.briefing };
  }
  // With --in the work is not for the agent that may be running this command.
  const { relay } = await import("./relay");
  const exitCode = await relay(world, hosts, passedOn, (startsIn, of) =>
    continueThread(world, { ...(of ? { of } : options), caller: {}, startsIn }),
  );
  return { json: undefined, text: "", exitCode };
}
