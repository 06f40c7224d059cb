// A branch name is not a branch: names are changed, deleted and used again. Only the reflog tells.
import { BRANCH_PREFIX } from "../git/checkout";
import type { Reflog, ReflogEntry } from "../git/reflog";
import type { HeldRecord } from "../record/held";

/** `earlier`: of a branch that had this name before it was deleted and made anew. */
export type Kinship = "own" | "earlier" | "none";

export interface Lineage {
  /** The branch's name, then its former names. */
  names: string[];
  kinship: (record: HeldRecord) => Kinship;
}

/** A time for which the branch had one name. An absent end is open. */
interface Span {
  name: string;
  from?: ReflogEntry;
  until?: ReflogEntry;
}

const RENAMED_OR_COPIED = /^branch: (renamed|copied) (\S+) to (\S+)$/i;
const CREATED = /^branch: Created from (.*)$/;

export function traceLineage(branch: string, reflog: Reflog): Lineage {
  const spans = spansOf(branch, reflog.entries);
  const isBefore = (record: HeldRecord, entry: ReflogEntry): boolean => wasWrittenBefore(record, entry, reflog);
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

function spansOf(branch: string, entries: ReflogEntry[]): Span[] {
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
  if (creation && !isRemoteOf(span.name, creation.source)) span.from = entries[0];
  return spans;
}

function isRemoteOf(branch: string, source: string): boolean {
  return source.replace(/^(?:refs\/)?remotes\//, "").replace(/^[^/]+\//, "") === branch && source !== branch;
}

/** The reflog counts whole seconds, and a script does much in one. File times and commits settle the close calls. */
function wasWrittenBefore(record: HeldRecord, entry: ReflogEntry, reflog: Reflog): boolean {
  const position = reflog.entries.indexOf(entry);
  const isAtHead = ({ commit }: ReflogEntry): boolean => commit === record.header.head;
  const wasThereBefore = reflog.entries.slice(0, position).some(isAtHead);
  const wasThereSince = reflog.entries.slice(position).some(isAtHead);

  const fileTime =
    position === 0 ? reflog.bornAt : position === reflog.entries.length - 1 ? reflog.changedAt : undefined;
  const isFileTimeOfEntry = fileTime !== undefined && Math.abs(fileTime - entry.time - 500) < 600;
  if (isFileTimeOfEntry && record.origin === "written") {
    return record.storedAt < fileTime || (!wasThereSince && record.createdAt < entry.time);
  }
  if (record.createdAt !== entry.time) return record.createdAt < entry.time;
  // Within the one second: under the former name it came before, and under the new name after, if the commit fits.
  const isUnderFormerName = entry.message.includes(` ${BRANCH_PREFIX}${record.header.branch} to `);
  return isUnderFormerName ? wasThereBefore : !wasThereSince;
}
