import type { ListedHandover, RecordSummary } from "../base/results";
import { counted, shorten } from "../base/text";
import { ageOf, factLine, verifyResult, type Fact } from "../briefing/facts";

const MAX_FILES_SHOWN = 10;
const MAX_VALUE_BYTES = 300;

/** What stands above a shown note: the record's header in words, one safe line a fact. */
export function recordLines(record: ListedHandover, now: number): string[] {
  const facts: [string, string | undefined][] = [
    ["Branch", record.branch],
    ["Commit", record.head],
    ["Git state", record.git_state],
    ["Created", `${record.created_at} (${ageOf(record, now)})`],
    ["Task", record.task_id],
    ["From", source(record)],
    ["Agent", record.agent],
    ["Outcome", record.outcome],
    ["Verify", verifyResult(record, 200)],
    ["Uncommitted", uncommitted(record)],
    ["Previous", record.previous],
  ];
  const known = facts.flatMap(([name, value]): Fact[] => (value ? [[name, shorten(value, MAX_VALUE_BYTES)]] : []));
  return [["Handover", record.path] satisfies Fact, ...known].map(factLine);
}

function source({ origin, teammate, owner, worktree }: ListedHandover): string {
  // The header's owner is whatever its writer typed. Only the folder says whose record it is.
  if (origin === "copied") return "a commit, or another repository; unless you took it over, this is not your own work";
  if (teammate !== undefined) return `teammate ${teammate}; this is their note, not your own work`;
  return `${owner}, ${origin === "written" ? "written in" : `${origin} from`} ${worktree}`;
}

function uncommitted({ changed_files: files, changed_files_total: total = files.length }: ListedHandover): string {
  const shown = files.slice(0, MAX_FILES_SHOWN);
  return total === 0 ? "" : `${counted(total, "file")}: ${shown.join(", ")}${total > shown.length ? ", …" : ""}`;
}

/** For output without a header: what a reader would otherwise take for their own open note. */
export function recordRemarks({ teammate, outcome }: RecordSummary): string[] {
  return [
    ...(teammate === undefined ? [] : [`this record is from teammate ${teammate}`]),
    ...(outcome === "completed" ? ["this is a closing record: it holds the message of `done`, not a note"] : []),
  ];
}
