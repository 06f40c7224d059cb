import { listLines, quoted, scalar } from "../base/fields";
import type { RecordHeader } from "../base/results";

const OPTIONAL_SCALARS = [
  "changed_files_total",
  "previous",
  "agent",
  "outcome",
  "verify_command",
  "verify_exit",
  "verify_seconds",
  "thread",
  "joins",
  "ends",
  "branch_start",
  "conversation",
  "subfolder",
  "change",
] as const;

/** The text of a record: its header, a blank line, and the note. */
export function formatRecord(header: RecordHeader, note: string): string {
  const line = (key: string, value: string | number): string =>
    `${key}: ${typeof value === "number" ? value : scalar(value)}`;
  const lines = [
    line("schema_version", header.schema_version),
    `created_at: ${header.created_at}`,
    line("task_id", header.task_id),
    line("profile", header.profile),
    `owner: ${quoted(header.owner)}`,
    line("repository_id", header.repository_id),
    line("worktree", header.worktree),
    line("branch", header.branch),
    line("head", header.head),
    line("working_tree", header.working_tree),
    ...listLines("changed_files", header.changed_files),
    ...(header.changed_blobs?.length ? listLines("changed_blobs", header.changed_blobs) : []),
    ...OPTIONAL_SCALARS.flatMap((key) => {
      const value = header[key];
      return value === undefined ? [] : [line(key, value)];
    }),
  ];
  return `---\n${lines.join("\n")}\n---\n\n${note}`;
}
