// What a sync did, and what it left behind.
import { lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, Failure } from "../base/failure";
import { checksum, counted } from "../base/text";
import type { Manifest, ParcelFile } from "../code/parcel";
import { countUnpushed } from "../git/snapshot-commits";
import { readDirtyFiles } from "../git/status";
import { MAX_HASHED_BYTES } from "../git/trees";
import { listWorktrees } from "../git/worktrees";
import type { Store, Workspace } from "../store/workspace";
import { readPlainFile } from "../system/files";
import type { CodeReport, SyncedCode } from "./code";
import type { Exchange, Exchanged } from "./exchange";
import { arrivalFailures, secretsFailure, type HeldBack, type Skipped } from "./items";
import type { OpenRemote } from "./open-remote";
import type { Outgoing } from "./records-ref";
import { historyNotice, identitiesIn, notConfirmed, purgeCommand, pushNotice, type SyncedRef } from "./refs";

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
  const { dryRun, isBackground, worktrees } = open;
  const { identity, teammate } = exchange;
  const { place, stored, removed, withdrawn, conflicts, skipped, outgoing, whyAsk } = exchanged;
  const isDeclined = !dryRun && whyAsk !== undefined;
  const heldBack = outgoing?.heldBack ?? [];
  const failures = arrivalFailures(conflicts, skipped);
  if (heldBack.length > 0) failures.unshift(secretsFailure(heldBack, "only those are held back"));
  if (isDeclined && outgoing) failures.unshift(notConfirmed(whyAsk, notSent(outgoing)));
  const remarks = dryRun && whyAsk ? [pushNotice(place, whyAsk)] : [];
  if (!dryRun && withdrawn.length > 0) remarks.push(...historyNotice(place));
  for (const kept of open.notPurged) {
    const message = `${kept.remote} does not let ${kept.ref} be rewritten, so its history may still hold what you forgot`;
    const hint = `allow a forced push there and sync again, or run: ${purgeCommand(kept)}`;
    // Only the sync that brought the forget fails, since the user may have no say over the server.
    if (withdrawn.length > 0) failures.push(new Failure("remote_failed", message, { hint }));
    else remarks.push(message, hint);
  }
  return {
    result: {
      ...place,
      identity: identity.name,
      teammate: teammate !== undefined,
      other_identities: identitiesIn(open.refs.keys()).filter((who) => who !== identity.who).length,
      dry_run: dryRun,
      sent: isDeclined ? [] : (outgoing?.records ?? []),
      received: stored,
      forgotten_sent: withdrawn,
      forgotten_received: removed,
      held_back: heldBack,
      conflicts,
      skipped,
      left_behind:
        outgoing && !isBackground
          ? warnOfLeftBehind(open, outgoing.heads, worktrees.slice(1), code.carried, code.result?.withheld)
          : null,
      code: code.result,
    },
    remarks: [...remarks, ...code.remarks],
    failures: [...failures, ...code.failures],
  };
}

function notSent({ records, markers }: Outgoing): string {
  if (records.length + markers.length === 0) return "nothing was sent";
  const forgets = markers.length > 0 ? ` and ${counted(markers.length, "forget")}` : "";
  return `${counted(records.length, "record")}${forgets} not sent`;
}

export interface LeftBehind {
  /** In all the worktrees that were looked at. */
  uncommitted_files: number;
  unpushed_commits: number;
}

/** `heads` are the commits that the leaving records were written at; `carried` went by `--code`. */
export function warnOfLeftBehind(
  { world, checkout, store }: Workspace,
  heads: Iterable<string>,
  otherWorktrees: readonly Store[] = [],
  carried: readonly Pick<Manifest, "head" | "files">[] = [],
  withheld: SyncedCode["withheld"] = [],
): LeftBehind {
  const sent = new Set(carried.flatMap(({ files }) => files.map(fileKey)));
  let files = 0;
  for (const { root } of [store, ...otherWorktrees]) {
    try {
      const dirty = readDirtyFiles({ ...checkout.git, cwd: root });
      if (dirty instanceof Failure) throw dirty;
      // Those that were withheld have been named, and are not to be committed.
      for (const { path } of withheld) dirty.delete(path ?? "");
      const count = [...dirty.keys()].filter((path) => sent.size === 0 || !sent.has(keyOnDisk(root, path))).length;
      const changes = `uncommitted changes in ${counted(count, "file")}${root === store.root ? "" : ` of ${root}`}`;
      if (count > 0)
        world.warn(
          `${changes} stay behind; commit and push them to take them along, or write a note and \`sync --code\``,
        );
      files += count;
    } catch (error) {
      // The records have left by now, so this must not become a failure.
      world.warn(`cannot tell whether ${root} has uncommitted changes: ${errorMessage(error)}`);
    }
  }
  const otherHeads = otherWorktrees.length === 0 ? [] : listWorktrees(checkout.git).map(({ head }) => head);
  const commits = countUnpushed(
    checkout.git,
    [checkout.head, ...otherHeads, ...heads],
    carried.map(({ head }) => head),
  );
  if (commits > 0) {
    world.warn(`${counted(commits, "unpushed commit")} ${commits === 1 ? "stays" : "stay"} behind; use \`git push\``);
  }
  return { uncommitted_files: files, unpushed_commits: commits };
}

function fileKey({ path, kind, checksum }: ParcelFile): string {
  return `${kind === "deleted" ? "absent" : checksum} ${path}`;
}

function keyOnDisk(root: string, path: string): string {
  const reading = readPlainFile(join(root, path), MAX_HASHED_BYTES);
  if (reading.kind === "read") return `${checksum(reading.bytes)} ${path}`;
  const isLink = reading.kind === "unreadable" && lstatSync(join(root, path)).isSymbolicLink();
  return `${isLink ? checksum(readlinkSync(join(root, path), "buffer")) : reading.kind} ${path}`;
}
