import { counted, safeLine } from "../../base/text";
import { syncRecords, type Synced } from "../../ops/sync";
import { confirm } from "../input";
import { withFailures } from "../partial-outcome";
import { progressLine } from "../progress";
import type { Invocation, Outcome } from "../spec";
import { asLines, remark } from "../terminal";

export async function run({ world, cwd, flags, operands: [remote] }: Invocation): Promise<Outcome> {
  const progress = progressLine(world.env);
  const warn = (message: string): void => {
    progress.clear();
    world.warn(message);
  };
  const { result, remarks, failures } = await syncRecords(
    { ...world, warn },
    {
      remote,
      cwd,
      from: flags.text("from"),
      dryRun: flags.has("dry-run"),
      allowSecrets: flags.has("allow-secrets"),
      progress: progress.show,
      confirm: (notice) => {
        progress.clear();
        remark(notice);
        return flags.has("yes") || confirm([], "Push them?");
      },
    },
  ).finally(progress.clear);
  const text = asLines(linesOf(result).map(safeLine));
  return withFailures("sync", { json: result, text, remarks, isCommitted: !result.dry_run }, failures);
}

function linesOf(result: Synced): string[] {
  const { remote, url, teammate, other_identities: others, dry_run: dryRun } = result;
  const count = (done: string, planned: string, ids: readonly string[]): string =>
    `${dryRun ? planned : done}: ${counted(ids.length, "record")}`;
  const advice = others > 0 && !teammate ? " (if one is yours, see `majordomus sync --help`)" : "";
  return [
    `Remote: ${remote}${remote === url ? "" : ` (${url})`}`,
    `${teammate ? "Teammate" : "Identity"}: ${result.identity} (${result.ref})`,
    `Other identities: ${others}${advice}`,
    count("Received", "Would receive", result.received),
    ...(teammate ? [] : [count("Sent", "Would send", result.sent)]),
    ...(result.forgotten_received.length > 0
      ? [count("Forgotten here", "Would forget here", result.forgotten_received)]
      : []),
    ...(result.forgotten_sent.length > 0
      ? [count("Forgotten there", "Would forget there", result.forgotten_sent)]
      : []),
    ...(result.held_back.length > 0 ? [`Held back: ${counted(result.held_back.length, "record")}`] : []),
  ];
}
