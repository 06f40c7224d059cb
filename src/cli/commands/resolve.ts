import { safeLine } from "../../base/text";
import { resolveHandover, resolvePath } from "../../ops/resolve";
import type { Invocation, Outcome } from "../spec";
import { asLines, noteForStdout, painter, STDERR, STDOUT, writeAll } from "../terminal";

const NOTHING_RESOLVED = "No relevant handover.\n";
const CAUTION = /^(?:Warning|Merged|Behind|Work: missing|Freshness: stale|Newer|Parallel)/;

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const options = {
    task: flags.text("task"),
    newest: flags.has("newest"),
    branch: flags.text("branch"),
    thread: flags.text("thread"),
  };
  if (flags.has("path") && !flags.has("json")) {
    const path = resolvePath(world, options);
    if (path === undefined) writeAll(STDERR, NOTHING_RESOLVED);
    return { json: null, text: path === undefined ? "" : `${safeLine(path)}\n` };
  }
  const { resolution, lines } = await resolveHandover(world, options);
  if (!resolution.handover) return { json: resolution, text: NOTHING_RESOLVED };
  const paint = painter(STDOUT, world.env);
  const painted = lines.map((line) =>
    CAUTION.test(line) ? paint("yellow", line) : line.replace(/^[^:]+:/, (name) => paint("bold", name)),
  );
  return { json: resolution, text: asLines([...painted, "---"]) + noteForStdout(resolution.handover.note) };
}
