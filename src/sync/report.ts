import type { Failure } from "../base/failure";
import { counted } from "../base/text";
import type { SyncedCode } from "./code";
import type { CodeReport } from "./code-sync";
import { notConfirmed, pushNotice } from "./consent";
import type { Exchange, Exchanged } from "./exchange";
import { arrivalFailures, secretsFailure } from "./failures";
import type { Skipped } from "./item";
import { historyNotice, type SyncedRef } from "./known-remotes";
import { warnOfLeftBehind, type LeftBehind } from "./left-behind";
import type { OpenRemote } from "./open-remote";
import { identitiesIn } from "./ref-names";
import type { HeldBack } from "./secret-check";
import type { Outgoing } from "./send";

export interface Synced extends SyncedRef {
  identity: string;
  teammate: boolean;
  other_identities: number;
  dry_run: boolean;
  sent: string[];
  received: string[];
  /** Records forgotten here that were taken out of the remote's ref. */
  forgotten_sent: string[];
  /** Records removed here because they were forgotten elsewhere. */
  forgotten_received: string[];
  held_back: HeldBack[];
  conflicts: string[];
  skipped: Skipped[];
  left_behind: LeftBehind | null;
  code?: SyncedCode;
}

export interface SyncReport<Result = Synced> {
  result: Result;
  remarks: string[];
  failures: Failure[];
}

export function reportOf(open: OpenRemote, exchange: Exchange, exchanged: Exchanged, code: CodeReport): SyncReport {
  const { dryRun, isBackground } = open;
  const { identity, isTeammate, worktrees } = exchange;
  const { place, stored, removed, conflicts, skipped, outgoing, whyAsk } = exchanged;
  const isDeclined = !dryRun && whyAsk !== undefined;
  const gone = isDeclined ? undefined : outgoing;
  const heldBack = outgoing?.heldBack ?? [];
  const failures = arrivalFailures(conflicts, skipped);
  if (heldBack.length > 0) failures.unshift(secretsFailure(heldBack, "only those are held back"));
  if (isDeclined && outgoing) failures.unshift(notConfirmed(whyAsk, notSent(outgoing)));
  const isHistoryNews = !dryRun && (gone?.withdrawn.length ?? 0) > 0;
  const remarks = dryRun && whyAsk ? [pushNotice(place, whyAsk)] : isHistoryNews ? historyNotice(place) : [];
  return {
    result: {
      ...place,
      identity: identity.name,
      teammate: isTeammate,
      other_identities: identitiesIn(open.refs.keys()).filter((who) => who !== identity.who).length,
      dry_run: dryRun,
      sent: gone?.records ?? [],
      received: stored,
      forgotten_sent: gone?.withdrawn ?? [],
      forgotten_received: removed,
      held_back: heldBack,
      conflicts,
      skipped,
      left_behind:
        outgoing && !isBackground ? warnOfLeftBehind(open, outgoing.heads, worktrees.slice(1), code.carried) : null,
      code: code.result,
    },
    remarks: [...remarks, ...code.remarks],
    failures: [...failures, ...code.failures],
  };
}

function notSent({ records, markers }: Outgoing): string {
  const forgets = markers.length > 0 ? ` and ${counted(markers.length, "forget")}` : "";
  return `${counted(records.length, "record")}${forgets} not sent`;
}
