// What the hooks say besides a briefing.
import { HOST_TITLES } from "../base/conversation";
import { counted } from "../base/text";
import type { Policy } from "../policy/policy";
import { asLines } from "../system/process";
import type { News } from "../work/summary";
import { factLine, factsIf, fileList, type Fact } from "./facts";
import { headingsOf } from "./start";

const LASTING =
  "It may add # Decisions, # Dead Ends and # Open Questions. Their items, and unticked `- [ ]` ones, are carried on " +
  "until a later note ticks them or strikes them through (~~…~~).";

export function newsText({ id, hosts, files, hasNote, isFinished }: News): string {
  const who = [...new Set(hosts.map((host) => (host ? HOST_TITLES[host] : "someone")))].join(" and ");
  const what = `changed ${files.length > 0 ? fileList(files, 20) : "no file"}${hasNote ? ", and wrote a note" : ""}`;
  // `continue` would open finished work again, and file the next job under it.
  const line = isFinished
    ? `since your last turn, ${who} marked this work as finished, and ${what}. \`majordomus log --thread ${id}\` shows its end`
    : `since your last turn, ${who} took up this work and ${what}. Before you go on, read what was said: \`majordomus continue ${id}\``;
  return `${factLine(["Majordomus", line])}\n`;
}

/** For the user, when the host has gone on by itself. */
export function stoppedText({ id, hosts }: News): string {
  const who = hosts.flatMap((host) => (host ? HOST_TITLES[host] : []))[0] ?? "Someone";
  return `Majordomus: ${who} has taken up this work since the limit, so it was not started again here. Type a prompt to go on anyway; \`majordomus log --thread ${id}\` shows what was done.`;
}

/** For a conversation that goes on, and still has its briefing. `paths` changed while it was away. */
export function resumeText(paths: readonly string[], notices: readonly Fact[]): string {
  const changed = `${counted(paths.length, "file")} since your last turn: ${fileList(paths, 10)}`;
  const facts = [...factsIf(paths.length > 0, "Changed", changed), ...notices];
  const rest = `${facts.length > 0 ? "nothing else" : "nothing"} is new; \`majordomus briefing\` prints the whole briefing`;
  return asLines([...facts.map(factLine), factLine(["Majordomus", rest])]);
}

export function reminderText(policy: Policy): string {
  return (
    "Majordomus: the code has changed and no handover covers it. If the work is finished, run `majordomus done`. If " +
    "not, write one now, for whoever continues it: pipe a Markdown note into `majordomus handover`, or call the " +
    `write_handover tool${headingsOf(policy)}. ${LASTING} Change nothing else. Then give your last answer again, in ` +
    "short, because that is what the user will read."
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
