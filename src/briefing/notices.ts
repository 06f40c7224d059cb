// The wording of what the hooks tell an agent besides the note.
import { counted, shorten } from "../base/text";
import { describeAge } from "../base/time";
import type { Policy } from "../policy/policy";
import { howToHandOver } from "./commands";
import { factLine, type Fact } from "./facts";

export const PROMPTS_ARE_KEPT: string =
  "Your prompts are kept in the repository's git folder for 14 days, with likely secrets masked. After a cut-off they " +
  "reach the next agent, which may be another vendor's. `git config majordomus.prompts false` keeps none.";

export function failedHookNotice(
  { host, event, at, message }: { host: string; event: string; at: number; message: string },
  others: number,
  now: number,
): Fact {
  const more = others > 0 ? ` (and ${counted(others, "other hook")})` : "";
  const which = `\`hook ${event}\` of ${host}${more}, ${describeAge(at, now)}`;
  return ["Hook failed", `${which}: ${shorten(message, 200)}; \`majordomus doctor\` says more`];
}

/** For a conversation that goes on, and still has the note in its context. `paths` changed while it was away. */
export function resumeText(paths: readonly string[], notices: readonly Fact[], hasOtherNews: boolean): string {
  const names = shorten(paths.slice(0, 10).join(", "), 600) + (paths.length > 10 ? ", …" : "");
  const facts = [...notices];
  if (paths.length > 0) facts.unshift(["Changed", `${counted(paths.length, "file")} since your last turn: ${names}`]);
  const rest = facts.length > 0 || hasOtherNews ? "nothing else" : "nothing";
  facts.push(["Majordomus", `${rest} is new; \`majordomus briefing\` prints the whole briefing`]);
  return facts.map((fact) => `${factLine(fact)}\n`).join("");
}

/** `thread` is the short id of the open thread that the agent was given. */
export function reminderText(policy: Policy, thread: string | undefined): string {
  return (
    "Majordomus: the code has changed and no handover covers it. Write one now, for whoever continues this work. " +
    `${howToHandOver(policy, thread, Infinity).trimEnd()} Change nothing else. ` +
    "Then give your last answer again, in short, because that is what the user will read."
  );
}

export function usageText(of: "context" | "limit", used: number): string {
  const state = `${Math.round(used * 100)}% of ${of === "context" ? "your context is full" : "the usage limit is spent"}`;
  return (
    `Majordomus: ${state}, and no handover covers your latest work. Run \`majordomus handover\` now with a Markdown ` +
    "note on stdin (`majordomus handover --template` has the headings), or call the write_handover tool. Say what " +
    "was asked, what is done and what comes next. Then go on with your work."
  );
}
