import { resolveHandover } from "../../ops/resolve";
import { NOTHING_RESOLVED, resolveOptions } from "../resolve-flags";
import type { Invocation, Outcome } from "../spec";
import { asLines, noteForStdout, painter, STDOUT } from "../terminal";

const CAUTION = /^(?:Warning|Work: missing|Freshness: stale|Newer|Parallel)/;

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const { resolution, lines } = await resolveHandover(world, resolveOptions(flags));
  if (!resolution.handover) return { json: resolution, text: NOTHING_RESOLVED };
  const paint = painter(STDOUT, world.env);
  const painted = lines.map((line) =>
    CAUTION.test(line) ? paint("yellow", line) : line.replace(/^[^:]+:/, (name) => paint("bold", name)),
  );
  return { json: resolution, text: asLines([...painted, "---"]) + noteForStdout(resolution.handover.note) };
}
