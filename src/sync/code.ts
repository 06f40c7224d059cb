// The exchange of one identity's code and turns. Any sync receives them and takes away what is over; `--code` sends.
import { Failure } from "../base/failure";
import { counted, firstLines } from "../base/text";
import type { Manifest } from "../code/parcel";
import { callForSweep } from "../store/journal";
import { loadPolicyOrDefaults, readKeeps, type Keeps } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { forgottenIds } from "../store/vault";
import { sweepIfDue } from "../work/look";
import { readWorkAsStored, upgradeIfDue } from "../work/read";
import type { Thread, Turn } from "../work/thread";
import { readWholeView } from "../work/view";
import {
  commitCodeTree,
  dropTurns,
  hasWords,
  isOnlyReceived,
  readCodeTree,
  receiveCode,
  withoutForgotten,
  type CodeTree,
} from "./code-ref";
import { addThreads, seeLatestWork, takeAway, type Chosen } from "./code-send";
import type { Exchange, Exchanged } from "./exchange";
import { arrivalFailures, describeHeldBack, type Skipped } from "./items";
import { committerOf, exchangeRef, placesOf, type OpenRemote, type RefStep } from "./open-remote";
import {
  historyNotice,
  knownRemote,
  markedBy,
  notConfirmed,
  parseRef,
  pushNotice,
  readMarkers,
  reasonToAsk,
  rememberRemote,
  type SyncedRef,
} from "./refs";

/** The ids are those of the steps that stand for their threads. */
export interface SyncedCode extends Omit<Chosen, "carried"> {
  sent: string[];
  received: string[];
  forgotten_sent: string[];
}

export interface CodeReport {
  /** Undefined when no code was asked for, and none moved. */
  result?: SyncedCode;
  /** This machine's snapshots that the remote has afterwards. */
  carried: Manifest[];
  remarks: string[];
  failures: Failure[];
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
  if (!open.dryRun) await sweepIfDue(open);
  return report;
}

async function exchangeCode(
  open: OpenRemote,
  exchange: Exchange,
  records: Exchanged,
  report: CodeReport,
): Promise<void> {
  const { store, dryRun, refs } = open;
  const { teammate, identity } = exchange;
  const [place, other] = placesOf(open, identity, "code");
  const sends = exchange.code === true && (dryRun || records.whyAsk === undefined);
  const markers = [...records.markers, ...(teammate ? [] : readMarkers(store))];
  const isMarked = markedBy(markers);
  // First of all, so that no turn which was forgotten elsewhere is sent again.
  if (!dryRun && markers.length > 0) dropTurns(readWorkAsStored(open), teammate, ({ id }) => isMarked(id));
  // The other spelling is from before or after `--as-branch`: it is read and cleared, but gets nothing new.
  const places = [other, place].filter((each) => refs.has(each.ref) || (sends && each === place));
  if (places.length === 0) return;
  const [keeps, policy, forgotten] = [await readKeeps(open), await loadPolicyOrDefaults(store), forgottenIds(store)];
  if (sends && exchange.chat) approveChat(open, place, keeps, report);
  if (sends) await seeLatestWork(open, keeps, policy);

  const result: SyncedCode = { sent: [], received: [], forgotten_sent: [], held_back: [], leaving: [], withheld: [] };
  const [offered, skipped] = [new Set<string | undefined>(), new Map<string, Skipped>()];
  for (const at of places) {
    let there: CodeTree = new Map();
    let withdrawn: string[] = [];
    const step: RefStep = async (git, repository) => {
      there = readCodeTree(git, at.ref, repository.tip);
      const tree = withoutForgotten(there, (id) => forgotten.has(id) || isMarked(id));
      // The cache is kept only while it holds nothing but the tip, and no words, which would not expire there.
      repository.isDamaged ||= hasWords(there) || tree.size < there.size || repository.hasGrown === true;
      const receiving = { teammate, keeps, dryRun, records: records.stored };
      const arrived = receiveCode(readWorkAsStored(open), git, tree, receiving);
      result.received = [...new Set([...result.received, ...arrived.received])];
      for (const each of arrived.skipped) skipped.set(each.name, each);
      for (const { sent } of tree.values()) offered.add(sent?.thread);
      if (teammate || exchange.onlyReceives) return undefined;

      withdrawn = [...there.keys()].filter((id) => !tree.has(id));
      const view = readWholeView(readWorkAsStored(open), policy);
      takeAway(view, tree, keeps, sends);
      if (sends && at === place) {
        // Code is of no use without its note, and in a dry run a thread lacks what would have arrived.
        const passedOver = [
          ...(records.outgoing?.heldBack ?? []).map(({ id }) => id),
          ...(dryRun ? arrived.received : []),
        ];
        const { carried, ...chosen } = await addThreads({ open, exchange, view, keeps, tree }, passedOver);
        Object.assign(result, chosen, { sent: chosen.leaving.map(({ id }) => id) });
        report.carried = carried;
      }
      const isSame = tree.size === there.size && [...tree].every(([id, folder]) => there.get(id) === folder);
      if (dryRun || isSame) return undefined;
      repository.isDamaged = true;
      // A server that takes only branches seldom lets one be rewritten.
      const parent = parseRef(at.ref)?.isBranch ? repository.tip : undefined;
      return commitCodeTree(git, repository, tree, committerOf(open), parent);
    };
    const whyAsk = await exchangeRef(open, at, step, {
      onlyTakesAway: () => result.sent.length === 0,
      mustPurge: () => hasWords(there),
      untracked: () => result.leaving.flatMap(({ untracked }) => untracked),
    });
    if (whyAsk) {
      // What would have left is listed even so, for the user to decide by.
      [result.sent, report.carried] = [[], []];
      report.failures.push(notConfirmed(whyAsk, "the code was not sent"));
    } else result.forgotten_sent.push(...withdrawn);
  }
  // A thread with no note ends by itself, and nothing tells of that but its going from the ref.
  const hasEnded = (_: Turn, thread: Thread): boolean => isOnlyReceived(thread) && !offered.has(thread.id);
  if (!dryRun && skipped.size === 0) dropTurns(readWorkAsStored(open), teammate, hasEnded);
  if (exchange.code || result.received.length + result.forgotten_sent.length > 0) report.result = result;
  explain(open, exchange, place, result, report);
  report.failures.push(...arrivalFailures([], [...skipped.values()]));
}

function explain(
  { world, store, refs, dryRun }: OpenRemote,
  { teammate }: Exchange,
  place: SyncedRef,
  result: SyncedCode,
  { remarks, failures }: CodeReport,
): void {
  const { sent, received, forgotten_sent: withdrawn, held_back: heldBack, withheld } = result;
  const notSent = withheld.map(({ id, path, why }) => `${path ?? `the code of ${suffixOfId(id)}`} is not sent: ${why}`);
  for (const line of new Set(notSent)) world.warn(line);
  if (heldBack.length > 0) {
    const count = counted(new Set(heldBack.map(({ id }) => id)).size, "thread");
    const causes = firstLines(heldBack.map(describeHeldBack));
    const hint = "take it out or have git ignore the file, and write a new note; or let it go with --allow-secrets";
    failures.push(
      new Failure("secret_found", `a likely secret is in ${count}; only those are held back`, { causes, hint }),
    );
  }
  const wouldAsk = dryRun && sent.length > 0 && reasonToAsk(store, place, refs.has(place.ref));
  if (wouldAsk) remarks.push(pushNotice(place, wouldAsk));
  if (withdrawn.length > 0 && !dryRun) remarks.push(...historyNotice(place));
  const command = `majordomus continue --checkout${teammate ? " ID" : ""}`;
  if (received.length > 0 && !dryRun) remarks.push(`code has arrived; \`${command}\` puts it in the worktree`);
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
