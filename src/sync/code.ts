// The exchange of one identity's code and turns. Any sync receives them and takes away what is over; `--code` sends.
import { Failure } from "../base/failure";
import { checksum, counted, firstLines } from "../base/text";
import { DELETED } from "../base/tree-state";
import { parcelOf, type Manifest } from "../code/parcel";
import type { Policy } from "../policy/policy";
import { callForSweep, TURN_LIFETIME } from "../store/journal";
import { loadPolicyOrDefaults, readKeeps, type Keeps } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { forgottenIds } from "../store/vault";
import { storeAdopted, withTranscripts } from "../work/adopt";
import { identifyCaller } from "../work/caller";
import { isOnlyCallers } from "../work/choose";
import { sweepIfDue } from "../work/look";
import { newestSnapshot } from "../work/notes";
import { readWorkAsStored, upgradeIfDue, type Work } from "../work/read";
import { readSeenWork } from "../work/story";
import { hasNoteOrChange, isOpen, type Thread } from "../work/thread";
import { readView, readWholeView, type View } from "../work/view";
import { wordsReader } from "../work/words";
import { dropTurns, isOnlyReceived, receiveCode } from "./code-in";
import { prepareCode, selectFiles } from "./code-outgoing";
import { commitCodeTree, folderOf, hasWords, readCodeTree, withTurns, type CodeTree, type Folder } from "./code-ref";
import type { Exchange, Exchanged } from "./exchange";
import { arrivalFailures, describeHeldBack, findSecrets, type HeldBack, type Skipped } from "./item";
import { markedBy, readMarkers, rememberSentTurns } from "./markers";
import { committerOf, exchangeRef, placesOf, type OpenRemote, type RefStep } from "./open-remote";
import {
  historyNotice,
  knownRemote,
  notConfirmed,
  parseRef,
  pushNotice,
  reasonToAsk,
  rememberRemote,
  type SyncedRef,
} from "./refs";
import { allowedOf, textsOf, turnsToSend } from "./turns";

/** What leaves of one thread. */
export interface Leaving {
  id: string;
  branch: string;
  commits: number;
  files: string[];
  untracked: string[];
  turns: number;
  /** What was said in them. Only in a dry run with `--chat`. */
  chat?: string;
}

/** The ids are those of the steps that stand for their threads. */
export interface SyncedCode {
  sent: string[];
  received: string[];
  forgotten_sent: string[];
  held_back: HeldBack[];
  leaving: Leaving[];
  /** A file that stays here, or with no `path` all of a thread's code. */
  withheld: { id: string; path: string | null; why: string }[];
}

export interface CodeReport {
  /** Undefined when no code was asked for, and none moved. */
  result?: SyncedCode;
  /** This machine's snapshots that the remote has afterwards. */
  carried: Manifest[];
  remarks: string[];
  failures: Failure[];
}

/** One attempt to push. One that loses a race begins anew. */
interface Sending extends Pick<SyncedCode, "held_back" | "leaving" | "withheld"> {
  view: View;
  tree: CodeTree;
  carried: Manifest[];
}

/** The records have been exchanged by now, so a failure here comes beside their result. */
export async function syncCode(open: OpenRemote, exchange: Exchange, records: Exchanged): Promise<CodeReport> {
  const report: CodeReport = { carried: [], remarks: [], failures: [] };
  await upgradeIfDue(open);
  try {
    await exchangeCode(open, exchange, records, report);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    report.failures.push(error);
  }
  // A record that was forgotten elsewhere takes its snapshot along.
  if (!open.dryRun && records.removed.length > 0) callForSweep(open.store);
  if (!open.dryRun && (report.result ?? records.removed.length + records.stored.length > 0)) await sweepIfDue(open);
  return report;
}

async function exchangeCode(
  open: OpenRemote,
  exchange: Exchange,
  records: Exchanged,
  report: CodeReport,
): Promise<void> {
  const { store, world, dryRun, refs } = open;
  const { teammate, identity } = exchange;
  const [place, other] = placesOf(open, identity, "code");
  const sends = exchange.code === true && (dryRun || records.whyAsk === undefined);
  // The other spelling is from before or after `--as-branch`: it is read and cleared, but gets nothing new.
  const places = [other, place].filter((each) => refs.has(each.ref) || (sends && each === place));
  const markers = [...records.markers, ...(teammate ? [] : readMarkers(store))];
  if (places.length + markers.length === 0) return;
  const isMarked = markedBy(markers);
  // First of all, so that no turn which was forgotten elsewhere is sent again.
  if (!dryRun && markers.length > 0) dropTurns(readWorkAsStored(open), teammate, ({ id }) => isMarked(id));
  const keeps = await readKeeps(open);
  const policy = await loadPolicyOrDefaults(store);
  if (sends && exchange.chat) approveChat(open, place, keeps, report);
  if (sends) await seeLatestWork(open, keeps, policy);
  const forgotten = forgottenIds(store);
  const isForgotten = (id: string): boolean => forgotten.has(id) || isMarked(id);
  const result: SyncedCode = { sent: [], received: [], forgotten_sent: [], held_back: [], leaving: [], withheld: [] };
  const offered = new Set<string>();
  const skipped = new Map<string, Skipped>();
  for (const at of places) {
    let [withdrawn, hadWords]: [string[], boolean] = [[], false];
    const step: RefStep = async (git, repository) => {
      const there = readCodeTree(git, at.ref, repository.tip);
      withdrawn = [...there].flatMap(([id, { sent }]) =>
        isForgotten(id) || sent?.turns.some((turn) => isForgotten(turn.id)) ? id : [],
      );
      const tree = new Map([...there].filter(([id]) => !withdrawn.includes(id)));
      hadWords = hasWords(there);
      // The cache is kept only while it holds nothing but the tip, and no words, which would not expire there.
      repository.isDamaged ||= hadWords || withdrawn.length > 0 || repository.hasGrown === true;
      const arrived = receiveCode(readWorkAsStored(open), git, tree, {
        teammate,
        keeps,
        dryRun,
        records: records.stored,
      });
      result.received.push(...arrived.received);
      for (const each of arrived.skipped) skipped.set(each.name, each);
      for (const { sent } of tree.values()) offered.add(sent?.thread ?? "");
      if (teammate || exchange.onlyReceives) return undefined;

      const view = readWholeView(readWorkAsStored(open), policy);
      const sending: Sending = { view, tree, carried: [], held_back: [], leaving: [], withheld: [] };
      takeAway(sending, keeps, sends);
      // In a dry run the threads lack what would have arrived.
      const unread = dryRun ? arrived.received.map((id) => threadIn(view, id, tree.get(id))) : [];
      const heldBack = records.outgoing?.heldBack.map(({ id }) => id) ?? [];
      const threads = sends && at === place ? view.threads.filter((thread) => !unread.includes(thread)) : [];
      for (const [index, thread] of threads.entries()) {
        open.progress("checking code", (100 * index) / threads.length);
        // Code is of no use without its note.
        if (!heldBack.includes(thread.notes.at(-1)?.id ?? ""))
          await addThread(sending, thread, exchange, keeps, dryRun);
      }
      const { leaving, withheld, held_back, carried } = sending;
      Object.assign(result, { sent: leaving.map(({ id }) => id), leaving, withheld, held_back });
      report.carried = carried;
      if (dryRun || (tree.size === there.size && [...tree].every(([id, folder]) => there.get(id) === folder)))
        return undefined;
      repository.isDamaged = true;
      if (leaving.length > 0)
        rememberSentTurns(
          store,
          [...tree.values()].flatMap(({ sent }) => sent ?? []),
        );
      // A server that takes only branches seldom lets one be rewritten.
      const parent = parseRef(at.ref)?.isBranch ? repository.tip : undefined;
      return commitCodeTree(git, repository, tree, committerOf(open), parent);
    };
    const whyAsk = await exchangeRef(open, at, step, {
      onlyTakesAway: () => result.sent.length === 0,
      mustPurge: () => hadWords,
      untracked: () => result.leaving.flatMap(({ untracked }) => untracked),
    });
    if (whyAsk) {
      // What would have left is listed even so, for the user to decide by.
      [result.sent, report.carried] = [[], []];
      report.failures.push(notConfirmed(whyAsk, "the code was not sent"));
    } else if (!teammate && !exchange.onlyReceives) result.forgotten_sent.push(...withdrawn);
  }
  // A thread with no note ends by itself, and nothing tells of that but its going from the ref.
  if (!dryRun && places.length > 0 && skipped.size === 0)
    dropTurns(readWorkAsStored(open), teammate, (_, thread) => isOnlyReceived(thread) && !offered.has(thread.id));

  result.received = [...new Set(result.received)];
  const { sent, received, forgotten_sent: withdrawn, held_back: heldBack } = result;
  if (exchange.code || received.length + withdrawn.length > 0) report.result = result;
  if (heldBack.length > 0) {
    const message = `a likely secret is in ${counted(new Set(heldBack.map(({ id }) => id)).size, "thread")}; only those are held back`;
    const hint = "take it out or have git ignore the file, and write a new note; or let it go with --allow-secrets";
    report.failures.push(
      new Failure("secret_found", message, { causes: firstLines(heldBack.map(describeHeldBack)), hint }),
    );
  }
  report.failures.push(...arrivalFailures([], [...skipped.values()]));
  const wouldAsk = dryRun && sent.length > 0 && reasonToAsk(store, place, refs.has(place.ref));
  if (wouldAsk) report.remarks.push(pushNotice(place, wouldAsk));
  if (withdrawn.length > 0 && !dryRun) report.remarks.push(...historyNotice(place));
  if (received.length > 0 && !dryRun && !exchange.onlyReceives) {
    report.remarks.push(
      `code has arrived; \`majordomus continue --checkout${teammate ? " ID" : ""}\` puts it in the worktree`,
    );
  }
  const notSent = result.withheld.map(
    ({ id, path, why }) => `${path ?? `the code of ${suffixOfId(id)}`} is not sent: ${why}`,
  );
  for (const line of new Set(notSent)) world.warn(line);
  if (sends && !keeps.code) world.warn("keep_code is false, so no files and no commits are sent");
}

/** Agreeing to send code is no agreement to send what was said. */
function approveChat(
  { store, world, dryRun, confirm }: OpenRemote,
  place: SyncedRef,
  keeps: Keeps,
  report: CodeReport,
): void {
  if (!keeps.prompts)
    world.warn(
      `${keeps.replies ? "your words" : "conversations"} are not sent, as the policy or git's \`majordomus\` settings ask`,
    );
  if (!keeps.replies || knownRemote(store, place)?.chat) return;
  const notice = pushNotice(place, "first_chat");
  if (dryRun) report.remarks.push(notice);
  else if (confirm(notice)) rememberRemote(store, place, "chat");
  else throw notConfirmed("first_chat", "no code and no conversation was sent");
}

/** A turn that was cut off gets its second snapshot, and a conversation that only a transcript shows gets a journal. */
async function seeLatestWork(open: OpenRemote, keeps: Keeps, policy: Policy): Promise<void> {
  const { work, now } = await readSeenWork(open, keeps, {});
  const view = readView(withTranscripts(work, { caller: {} }, now), {}, policy, { now });
  for (const thread of view.here) {
    if (travels(view, thread) && open.world.now() - thread.newest.at < TURN_LIFETIME) storeAdopted(view, thread, keeps);
  }
}

/** Besides open work, that which came from another machine and was settled here: the other has yet to learn how. */
function travels({ world }: Work, thread: Thread): boolean {
  const { status, turns, newest, teammate } = thread;
  const hasCome = turns.some(({ worktree }) => worktree === undefined) && world.now() - newest.at < TURN_LIFETIME;
  return teammate === undefined && (isOpen(thread) || (status === "settled" && hasCome));
}

function threadIn({ threads }: Work, id: string, folder: Folder | undefined): Thread | undefined {
  const own = threads.filter(({ teammate }) => teammate === undefined);
  return (
    own.find(({ steps }) => steps.some((step) => step.id === id)) ??
    own.find((each) => each.id === folder?.sent?.thread)
  );
}

/** Takes out the threads that have ended, and the words that have expired or that the user has since opted out of. */
function takeAway({ view, tree }: Sending, keeps: Keeps, sends: boolean): void {
  const now = view.world.now();
  for (const [id, folder] of tree) {
    const { sent } = folder;
    const thread = threadIn(view, id, folder);
    const isOld = now - (thread?.newest.at ?? sent?.turns.at(-1)?.ended_at ?? now) >= TURN_LIFETIME;
    // Work that was sent may be stashed, or its branch deleted, just because it goes on elsewhere. Only `--code` judges that.
    const isOver =
      thread?.status === "finished" ||
      thread?.status === "merged" ||
      isOld ||
      (sends && thread?.newest.worktree !== undefined);
    // Nothing is erased on a guess, nor for hooks that may be off for a day.
    const allowed = keeps.isCertain && keeps.hooks ? keeps : { prompts: true, replies: true };
    if (isOver && !(thread && travels(view, thread))) tree.delete(id);
    else if (sent)
      tree.set(id, withTurns(folder, { ...sent, turns: sent.turns.map((turn) => allowedOf(turn, allowed, now)) }));
  }
}

/** Puts the thread's newest snapshot and its turns in place of what the tree has of it. */
async function addThread(
  sending: Sending,
  thread: Thread,
  { chat, allowSecrets }: Exchange,
  keeps: Keeps,
  dryRun: boolean,
): Promise<void> {
  const { view, tree } = sending;
  const code = keeps.code ? newestSnapshot(view, thread) : undefined;
  const isOwnCode = code !== undefined && !code.snapshot.isReceived;
  const earlier = [...tree].filter(([id, folder]) => threadIn(view, id, folder) === thread);
  const { id } = code?.step ?? thread.newest;
  const withhold = (why: string): void => void sending.withheld.push({ id, path: null, why });
  if (isOwnCode && thread.status === "deleted" && view.world.now() - thread.newest.at < TURN_LIFETIME)
    withhold(`its branch ${thread.branch} was deleted`);
  // The turn that asks for this sync is no work to take along.
  if (
    !travels(view, thread) ||
    (!hasNoteOrChange(thread) && isOnlyCallers({ ...view, caller: identifyCaller(view) }, thread))
  )
    return;

  const selected = isOwnCode ? selectFiles(view, code) : undefined;
  if (typeof selected === "string") return withhold(selected);
  // With no snapshot of its own, this machine adds only turns to what another has sent.
  const [name = id, there] = (selected ? earlier.find(([each]) => each === id) : earlier[0]) ?? [];
  const source = checksum(JSON.stringify([code?.step.snapshot, selected?.withheld]));
  const outgoing = selected && there?.manifest?.source !== source ? prepareCode(view, selected) : undefined;
  if (typeof outgoing === "string") return withhold(outgoing);
  if (outgoing) Object.assign(outgoing.parcel.manifest, { source, taken_at: Math.floor(code?.step.order ?? 0) });

  const before = earlier.flatMap(([, { sent }]) => sent?.turns ?? []);
  const notedAt = thread.notes.at(-1)?.order ?? 0;
  const turns = turnsToSend(thread, chat && keeps.replies ? wordsReader(view, keeps)(thread) : undefined, before)
    .map((turn) => (chat ? allowedOf(turn, keeps, view.world.now()) : turn))
    .map((turn) => {
      const files = selected ? turn.files : (before.find((other) => other.id === turn.id)?.files ?? turn.files);
      return { ...turn, files: files.filter(([path]) => !selected?.withheld.some((file) => file.path === path)) };
    })
    // Without its words, a turn that a note covers tells nothing.
    .filter((turn) => turn.words ?? (turn.end_order > notedAt || turn.id === name));
  const folder = withTurns(outgoing || !there ? folderOf(outgoing?.parcel) : there, { thread: thread.id, turns });
  const isNew =
    folder !== there && folder.parts.size > 0 && thread.steps.some(({ worktree }) => worktree !== undefined);
  sending.withheld.push(...((outgoing ?? selected)?.withheld ?? []).map((file) => ({ id, ...file })));

  if (isNew) {
    const said = turns
      .flatMap(textsOf)
      .map(([title, text]) => `${title}: ${text}`)
      .join("\n");
    const names = turns.flatMap(({ branch, files }) => [branch, ...files.map(([path]) => path)]).join("\n");
    const texts: [string, Buffer][] = [...(outgoing?.texts ?? []), ["its turns' files", Buffer.from(names)]];
    if (chat) texts.push(["its conversation", Buffer.from(said)]);
    const hits = allowSecrets ? [] : await findSecrets(name, texts);
    if (hits.length > 0) return void sending.held_back.push(...hits);
    for (const [each] of earlier) tree.delete(each);
    tree.set(name, folder);
    const files = outgoing?.parcel.manifest.files ?? [];
    sending.leaving.push({
      id: name,
      branch: thread.branch,
      commits: outgoing?.commits ?? 0,
      files: files.map(({ path }) => path),
      untracked: files.flatMap(({ path, base }) => (base === DELETED ? path : [])),
      turns: turns.length,
      chat: dryRun && chat ? said : undefined,
    });
  }
  // As the files lay here, and not in git's form, since they are held against the worktree.
  const paths = new Set(folder.manifest?.files.map(({ path }) => path));
  const local = folder.manifest && code && parcelOf(view.store, code.snapshot, "")?.manifest;
  if (local) sending.carried.push({ ...local, files: local.files.filter(({ path }) => paths.has(path)) });
}
