// The commands with which a briefing and a reminder end.
import { byteLength, safeLine } from "../base/text";
import type { Policy } from "../policy/policy";

const INVITATION =
  "A note may add # Decisions, # Dead Ends and # Open Questions. Their items, and unticked `- [ ]` ones, are carried " +
  "on until a later note ticks them or strikes them through (~~…~~). ";

/** `thread` is the short id of the open thread that the reader was given. */
export function howToHandOver({ requiredSections }: Policy, thread: string | undefined, budget: number): string {
  const headings = safeLine(requiredSections.map((name) => `# ${name}`).join(", "));
  const flag = thread === undefined ? "" : ` --thread ${safeLine(thread)}`;
  const where =
    thread === undefined
      ? "`majordomus handover`, or call the write_handover tool"
      : `\`majordomus handover${flag}\` if you continued this work, or into \`majordomus handover --new\` if you did ` +
        "something else; the write_handover tool takes `thread` and `new` alike";
  const how =
    `Before you stop with work unfinished, hand over: pipe a Markdown note into ${where}. ` +
    (headings === "" ? "" : `It needs these headings, each with text under it: ${headings}. `);
  const end = `When the work is finished, run \`majordomus done${flag}\`.\n`;
  if (byteLength(how + INVITATION + end) <= budget / 4) return how + INVITATION + end;
  if (byteLength(how + end) <= budget / 3) return how + end;
  const short = `To hand over, pipe a note into \`majordomus handover${flag}\`: ${headings}\n`;
  return byteLength(short) <= budget / 3 ? short : "To hand over: `majordomus handover --template`\n";
}
