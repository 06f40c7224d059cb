// The code's part of a sync, and of its report.
import { Failure } from "../base/failure";
import { counted, firstLines } from "../base/text";
import { callForSweep } from "../store/journal";
import { loadPolicyOrDefaults } from "../store/policy-file";
import type { Workspace } from "../store/workspace";
import { sweepIfDue } from "../work/look";
import { newestSnapshot } from "../work/notes";
import { readWork, upgradeIfDue } from "../work/read";
import { isOpen } from "../work/thread";
import { readWholeView } from "../work/view";
import { exchangeCode, type CodeExchanged, type SyncedCode, type ThreadCode } from "./code";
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
  await upgradeIfDue(open);
  // A record that was forgotten elsewhere takes its snapshot along.
  if (!open.dryRun && records.removed.length > 0) callForSweep(open.store);
  if (!open.dryRun && records.removed.length + records.stored.length > 0) await sweepIfDue(open);
  // Code is of no use without its note.
  const sends = isAsked && (open.dryRun || records.whyAsk === undefined);
  const heldBack = records.outgoing?.heldBack.map(({ id }) => id) ?? [];
  try {
    const threads = sends ? await threadCodes(open, heldBack) : [];
    return reportOf(open, exchange, await exchangeCode(open, { ...exchange, records, threads }), isAsked);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { remarks: [], failures: [error] };
  }
}

/** Each thread's code. The records that are `heldBack` send none. */
async function threadCodes(workspace: Workspace, heldBack: readonly string[]): Promise<ThreadCode[]> {
  const view = readWholeView(await readWork(workspace), await loadPolicyOrDefaults(workspace.store));
  return view.threads.flatMap((thread) => {
    const record = thread.notes.at(-1)?.id;
    if (record === undefined || thread.teammate !== undefined) return [];
    const newest = isOpen(thread) && !heldBack.includes(record) ? newestSnapshot(view, thread) : undefined;
    return {
      records: thread.notes.map(({ id }) => id).reverse(),
      hasEnded: !isOpen(thread),
      newest: newest && { ...newest, record },
    };
  });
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
