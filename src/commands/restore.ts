import { counted, safeLine } from "../base/text";
import { describeAge } from "../base/time";
import { restoreSnapshot } from "../ops/restore/restore";
import { asLines } from "../system/process";
import type { Invocation, Outcome } from "./command";

export function run({ world, flags, operands: [id] }: Invocation): Outcome {
  const dryRun = flags.has("dry-run");
  const restored = restoreSnapshot(world, { id, thread: flags.text("thread"), dryRun });
  const { fast_forward: moved, branch } = restored;
  const [move, write, remove] = dryRun
    ? ["would fast-forward", "would restore", "would delete"]
    : ["fast-forwarded", "restored", "deleted"];
  const lines = [
    ...(moved ? [`${move} ${branch} by ${counted(moved.commits, "commit")}, to ${moved.to.slice(0, 7)}`] : []),
    ...restored.written.map((path) => `${write} ${path}`),
    ...restored.deleted.map((path) => `${remove} ${path}`),
  ];
  const source = `snapshot ${restored.snapshot} of ${branch}, taken ${describeAge(Date.parse(restored.taken_at), world.now())}`;
  const ending = lines.length > 0 ? `From ${source}.` : `Nothing to restore from ${source}.`;
  return { json: restored, text: asLines([...lines, ending].map(safeLine)), isCommitted: !dryRun };
}
