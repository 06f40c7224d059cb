// A branch name is not a branch: names are changed, deleted and used again. Only the reflog tells.
import { MINUTE } from "../base/time";
import { BRANCH_PREFIX } from "../git/checkout";
import type { Reflog, ReflogEntry } from "../git/reflog";
import type { StoredRecord } from "../record/stored";

/** `earlier`: of a branch that had this name before it was deleted and made anew. */
export type Kinship = "own" | "earlier" | "none";

export interface Lineage {
  /** The branch's name, then its former names. */
  names: string[];
  kinship: (record: StoredRecord) => Kinship;
}

/** A time for which the branch had one name. An absent end is open. */
interface Span {
  name: string;
  from?: ReflogEntry;
  until?: ReflogEntry;
}

type BranchTest = (name: string) => boolean;

const RENAMED_OR_COPIED = /^branch: (renamed|copied) (\S+) to (\S+)$/i;
const CREATED = /^branch: Created from (.*)$/;

export function traceLineage(branch: string, reflog: Reflog, isLocalBranch: BranchTest = () => false): Lineage {
  const spans = spansOf(branch, reflog.entries, isLocalBranch);
  const isBefore = (record: StoredRecord, entry: ReflogEntry): boolean =>
    wasWrittenBefore(record, entry, reflog, isLocalBranch);
  return {
    names: [...new Set(spans.map(({ name }) => name))],
    kinship: (record) => {
      const candidates = spans.filter(
        ({ name, until }) => name === record.header.branch && (until === undefined || isBefore(record, until)),
      );
      // This repository's reflog says nothing about the branches of another.
      if (candidates.some(({ from }) => !from || record.origin !== "written" || !isBefore(record, from))) return "own";
      return record.header.branch === branch ? "earlier" : "none";
    },
  };
}

/** What the branch was made from, as the reflog words it. */
export function creationOf({ entries: [first] }: Reflog): (ReflogEntry & { source: string }) | undefined {
  const source = first && CREATED.exec(first.message)?.[1];
  return first && source !== undefined ? { ...first, source } : undefined;
}

function spansOf(branch: string, entries: ReflogEntry[], isLocalBranch: BranchTest): Span[] {
  let span: Span = { name: branch };
  const spans = [span];
  for (const entry of entries.toReversed()) {
    const [, verb, source = "", target] = RENAMED_OR_COPIED.exec(entry.message) ?? [];
    if (target !== BRANCH_PREFIX + span.name || source === target) continue;
    span.from = entry;
    // A copy has its source's reflog, but none of its work.
    if (verb === "copied") return spans;
    span = { name: source.slice(BRANCH_PREFIX.length), until: entry };
    spans.push(span);
  }
  const creation = creationOf({ entries });
  if (creation && (!looksLikeRemoteOf(span.name, creation.source) || isLocalBranch(creation.source)))
    span.from = entries[0];
  return spans;
}

function looksLikeRemoteOf(branch: string, source: string): boolean {
  if (source === "FETCH_HEAD") return true;
  return source.replace(/^(?:refs\/)?remotes\//, "").replace(/^[^/]+\//, "") === branch && source !== branch;
}

/**
 * The reflog counts whole seconds, a script does much in one, and both its clock and a record's can be set.
 * File times and the commits that the branch has been at settle what the two dates cannot.
 */
function wasWrittenBefore(
  record: StoredRecord,
  entry: ReflogEntry,
  reflog: Reflog,
  isLocalBranch: BranchTest,
): boolean {
  const { createdAt, storedAt, header } = record;
  const position = reflog.entries.indexOf(entry);
  const isAtHead = ({ commit }: ReflogEntry): boolean => commit === header.head;
  const wasThereSince = reflog.entries.slice(position).some(isAtHead);

  const fileTime = record.origin === "written" ? fileTimeOf(position, reflog, storedAt) : undefined;
  if (fileTime !== undefined) return storedAt < fileTime || (!wasThereSince && createdAt < entry.time);
  if (createdAt < entry.time) return true;
  if (!entry.message.includes(` ${BRANCH_PREFIX}${header.branch} to `))
    return createdAt === entry.time && !wasThereSince;

  // Under the former name, yet not dated before the rename: it is ours if the commit fits and the dates prove nothing.
  const areClocksSet =
    Math.abs(createdAt - storedAt) > MINUTE ||
    Math.abs((reflog.changedAt ?? 0) - (reflog.entries.at(-1)?.time ?? 0)) > MINUTE;
  const datesProveNothing =
    createdAt === entry.time || (record.origin === "written" && areClocksSet && !isLocalBranch(header.branch));
  return datesProveNothing && reflog.entries.slice(0, position).some(isAtHead);
}

/** When the first or last entry was really made, unless the file has been made anew since. */
function fileTimeOf(
  position: number,
  { entries, bornAt, changedAt, allRemadeAt }: Reflog,
  storedAt: number,
): number | undefined {
  const time = position === 0 ? bornAt : position === entries.length - 1 ? changedAt : undefined;
  if (!time || (allRemadeAt ?? 0) >= storedAt) return undefined;
  const isInEntrysSecond = Math.abs(time - (entries[position]?.time ?? 0) - 500) < 600;
  return isInEntrysSecond || (position === 0 && allRemadeAt) ? time : undefined;
}
