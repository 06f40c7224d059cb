// The wording of what the hooks tell an agent besides the note.
import { HOST_TITLES, type Host } from "../base/hosts";
import { counted, safeLine, shorten } from "../base/text";
import { describeAge } from "../base/time";
import type { Policy } from "../policy/policy";
import type { FileChange } from "../drift/changes";
import type { Notice } from "./compose";
import type { Fact } from "./facts";

const MAX_FILES_SHOWN = 20;

/** `doubtful` counts the files that changed only after the agent's last known turn. */
export function unrecordedWorkNotice(
  work: {
    host: Host;
    seenAt: number;
    hasRecord: boolean;
    changes: FileChange[];
    doubtful: number;
    message: string | undefined;
  },
  now: number,
  isOneOfSeveral: boolean,
): Notice {
  const { changes, doubtful } = work;
  const agent = `an agent (${HOST_TITLES[work.host]}, last seen ${describeAge(work.seenAt, now)})`;
  const verb = doubtful === 0 ? "changed" : doubtful < changes.length ? "changed up to" : "may have changed";
  const cause =
    doubtful === 0
      ? "it was cut off, or is still at work"
      : "it was cut off in a later turn, is still at work, or the latest edits are someone else's";
  const deed = `${verb} ${counted(changes.length, "file")} ${work.hasRecord ? "after this note" : "on this branch"}`;
  const details = changes
    .slice(0, MAX_FILES_SHOWN)
    .map(({ path, change, to }): Fact => [
      change.charAt(0).toUpperCase() + change.slice(1),
      to === null ? path : `${path} to ${to}`,
    ]);
  if (changes.length > details.length) details.push(["More", counted(changes.length - details.length, "file")]);
  return {
    fact: ["Unrecorded work", `${agent} ${deed} and left no handover; ${cause}`],
    title: `What changed while ${isOneOfSeveral ? agent.replace("an", "the") : "that agent"} worked${doubtful === 0 ? "" : ", or since"}:`,
    details,
    quote: work.message,
  };
}

export function failedHookNotice(
  { host, event, at, message }: { host: string; event: string; at: number; message: string },
  others: number,
  now: number,
): Notice {
  const more = others > 0 ? ` (and ${counted(others, "other hook")})` : "";
  const which = `\`hook ${event}\` of ${host}${more}, ${describeAge(at, now)}`;
  return { fact: ["Hook failed", `${which}: ${shorten(message, 200)}; \`majordomus doctor\` says more`] };
}

export function reminderText({ requiredSections }: Policy): string {
  const headings = safeLine(requiredSections.map((name) => `# ${name}`).join(", "));
  return (
    "Majordomus: the code has changed and no handover covers it. Write one now, for whoever continues this work: " +
    "call the write_handover tool, or pipe a Markdown note into `majordomus handover`. " +
    (headings === "" ? "" : `It needs these headings, each with text under it: ${headings}. `) +
    "If the work is finished, call mark_done or run `majordomus done` instead. Change nothing else. " +
    "Then give your last answer again, in short, because that is what the user will read."
  );
}
