import { HOST_TITLES, type Host } from "../base/conversation";
import { safeLine, safeText } from "../base/text";
import { setUp, type SetupResult } from "../hosts/setup/setup";
import { asLines } from "../system/process";
import type { Invocation, Outcome } from "./command";

const VERBS = { created: "create", changed: "change", removed: "remove" };
const PLACES = { project: "in this project", local: "for you in this project", user: "for this user" };

export function run({ world, flags, operands }: Invocation): Outcome {
  const [remove, dryRun] = [flags.has("remove"), flags.has("dry-run")];
  const result = setUp(world, {
    hosts: operands as Host[],
    scope: flags.has("user") ? "user" : flags.has("local") ? "local" : "project",
    instructions: flags.has("instructions"),
    remove,
    dryRun,
  });
  const lines = result.files.flatMap(({ path, change, diff }) =>
    diff === undefined
      ? [`${change} ${safeLine(path)}`]
      : [`would ${VERBS[change]} ${safeLine(path)}`, ...diff.split("\n").map((line) => `  ${safeText(line)}`)],
  );
  lines.push(summary(result, remove));
  if (result.next_steps.length > 0) lines.push("", "Next:", ...result.next_steps.map((step) => `- ${safeLine(step)}`));
  return { json: result, text: asLines(lines), isCommitted: !dryRun };
}

function summary({ files, hosts, scope, dry_run: isDryRun }: SetupResult, remove: boolean): string {
  const place = PLACES[scope];
  if (files.length === 0 && remove) return `Nothing to remove ${place}.`;
  if (files.length > 0 && isDryRun) return "Nothing was written.";
  if (remove) return `Removed ${place}.`;
  if (scope === "local" && hosts.length === 0) return `Nothing was set up ${place}.`;
  const what = hosts.length > 0 ? hosts.map((host) => HOST_TITLES[host]).join(", ") : "the instructions";
  return `${files.length === 0 ? "Already set" : "Set"} up ${place}: ${what}.`;
}
