// The code's part of a sync, and of its report.
import { Failure } from "../base/failure";
import { counted, firstLines } from "../base/text";
import { threadCodes } from "../ops/newest-snapshot";
import { gatherThreads } from "../ops/threads/gather";
import { fileNames, readCatalog } from "../store/catalog";
import { listSnapshots, RECEIVED, removeSnapshot } from "../store/snapshots";
import { exchangeCode, type CodeExchanged, type SyncedCode } from "./code";
import type { Exchange, Exchanged } from "./exchange";
import { arrivalFailures, describeHeldBack } from "./item";
import type { OpenRemote } from "./open-remote";
import { historyNotice, notConfirmed, pushNotice, reasonToAsk } from "./refs";

export interface CodeReport {
  carried?: CodeExchanged["carried"];
  /** Undefined when no code was asked for, and none moved. */
  result?: SyncedCode;
  remarks: string[];
  failures: Failure[];
}

/** The records have been exchanged by now, so a failure here comes beside their result. */
export async function syncCode(
  open: OpenRemote,
  exchange: Exchange,
  records: Exchanged,
  isAsked: boolean,
): Promise<CodeReport> {
  if (exchange.isTeammate && !open.dryRun && records.removed.length > 0) dropWithdrawn(open, records.removed);
  // Code is of no use without its note.
  const sends = isAsked && (open.dryRun || records.whyAsk === undefined);
  const heldBack = records.outgoing?.heldBack.map(({ id }) => id) ?? [];
  try {
    const threads = sends ? threadCodes(gatherThreads(open), heldBack) : [];
    return reportOf(open, exchange, await exchangeCode(open, { ...exchange, records, threads }), isAsked);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { remarks: [], failures: [error] };
  }
}

/** A teammate's `forget` reaches no further than what came from them. */
function dropWithdrawn({ store }: OpenRemote, ids: readonly string[]): void {
  const held = fileNames(readCatalog(store));
  for (const snapshot of listSnapshots(store)) {
    const { record = "", source } = snapshot;
    if (source === RECEIVED && ids.includes(record) && !held.includes(`${record}.md`)) removeSnapshot(snapshot);
  }
}

function reportOf(open: OpenRemote, { isTeammate }: Exchange, exchanged: CodeExchanged, isAsked: boolean): CodeReport {
  const { dryRun, store, refs } = open;
  const { place, carried, skipped, whyAsk, ...result } = exchanged;
  const { sent, received, forgotten_sent: withdrawn, held_back: heldBack } = result;
  const failures = arrivalFailures([], skipped);
  if (heldBack.length > 0) {
    const count = counted(new Set(heldBack.map(({ id }) => id)).size, "snapshot");
    const causes = firstLines(heldBack.map(describeHeldBack));
    const hint = "take it out or have git ignore the file, and write a new note; or let it go with --allow-secrets";
    failures.unshift(
      new Failure("secret_found", `a likely secret is in ${count}; only those are held back`, { causes, hint }),
    );
  }
  if (whyAsk) failures.unshift(notConfirmed(whyAsk, "the code was not sent"));
  const command = isTeammate ? "`majordomus continue ID`, then `majordomus restore`," : "`majordomus restore`";
  const remarks = received.length > 0 && !dryRun ? [`code has arrived; ${command} puts it in the worktree`] : [];
  const wouldAsk = dryRun && sent.length > 0 && reasonToAsk(store, place, refs.has(place.ref));
  if (wouldAsk) remarks.push(pushNotice(place, wouldAsk));
  if (withdrawn.length > 0 && !dryRun) remarks.push(...historyNotice(place));
  const isNews = isAsked || received.length + withdrawn.length > 0;
  return { result: isNews ? result : undefined, carried, remarks, failures };
}
