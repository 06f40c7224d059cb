import { structuredPatch } from "diff";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { HOST_TITLES, HOSTS, type Host } from "../base/conversation";
import { Failure, orElse } from "../base/failure";
import { safeLine, safeText } from "../base/text";
import type { Environment, World } from "../base/world";
import { readCheckout, type Checkout } from "../git/checkout";
import { CONFIGS, entriesOf, troubleOnPath } from "../hosts/setup/configs";
import { placeOf, type ConfigEntry, type Place, type Scope } from "../hosts/setup/entry";
import { instructionsEntry, skillEntry } from "../hosts/setup/instructions";
import { applyPlans, installedText, planFiles, type FilePlan } from "../hosts/setup/plan";
import { maskLikelySecrets } from "../secrets/likely";
import { markPromptsTold, PROMPTS_ARE_KEPT } from "../store/hook-runs";
import { locateStore } from "../store/workspace";
import { asLines } from "../system/process";
import { findProgram } from "../system/programs";
import type { Invocation, Outcome } from "./command";
import { findNoteToAdopt } from "./doctor/hosts";

interface Request {
  /** None stands for all that are found. */
  named: Host[];
  instructions: boolean;
  remove: boolean;
  dryRun: boolean;
}

const VERBS = { created: "create", changed: "change", removed: "remove" };
const PLACES = { project: "in this project", local: "for you in this project", user: "for this user" };

export function run({ world, flags, operands }: Invocation): Outcome {
  const scope = (["user", "local"] as const).find((name) => flags.has(name)) ?? "project";
  const [instructions, remove, dryRun] = [flags.has("instructions"), flags.has("remove"), flags.has("dry-run")];
  const request = { named: HOSTS.filter((host) => operands.includes(host)), instructions, remove, dryRun };
  const here = (): Checkout => readCheckout(world.cwd, world.env);
  // The user's own configuration needs no repository, so whatever is wrong with this one does not matter.
  const checkout = scope === "user" ? orElse(undefined, here) : here();
  const place = placeOf(scope, world.env, checkout);
  let chosen = request.named;
  if (chosen.length === 0 && !instructions) chosen = remove ? [...HOSTS] : findHosts(checkout, world.env);
  const hosts = chosen.filter((host) => entriesOf(host, place).length > 0);

  const remarks = new Set<string>();
  const plans = planFiles(place, chooseEntries(place, hosts, request), remove, remarks);
  const changes = plans.filter(({ before, after }) => before !== after);
  if (!dryRun) applyPlans(changes);

  for (const { path } of plans.filter((plan) => plan.hasEditedEntry))
    remarks.add(`${path} has a majordomus entry that setup did not write. It stays as it is: see that you want it.`);
  const steps = [...remarks];
  if (!remove) steps.push(...hostSteps(place, chosen, hosts));
  // A store that cannot be read does not undo the set-up, and `doctor` says what is wrong with it.
  if (!remove && checkout) steps.push(...orElse([], () => storeSteps(world, checkout, !dryRun && hosts.length > 0)));

  const files = changes.map((plan) => ({
    path: plan.path,
    change: changeOf(plan),
    diff: dryRun ? diffOf(plan) : undefined,
  }));
  const lines = files.flatMap(({ path, change, diff }) =>
    diff === undefined
      ? [`${change} ${safeLine(path)}`]
      : [`would ${VERBS[change]} ${safeLine(path)}`, ...diff.split("\n").map((line) => `  ${safeText(line)}`)],
  );
  lines.push(summary(scope, hosts, request, files.length > 0));
  if (steps.length > 0) lines.push("", "Next:", ...steps.map((step) => `- ${safeLine(step)}`));
  return {
    json: { scope, hosts, dry_run: dryRun, files, next_steps: steps },
    text: asLines(lines),
    isCommitted: !dryRun,
  };
}

/** Those that have left a trace in the project, and those on PATH, where Cursor may be `cursor-agent`. */
function findHosts(checkout: Checkout | undefined, env: Environment): Host[] {
  const found = HOSTS.filter(
    (host) =>
      CONFIGS[host].traces.some((trace) => checkout && existsSync(join(checkout.root, trace))) ||
      [host, `${host}-agent`].some((program) => findProgram(program, env)),
  );
  if (found.length > 0) return found;
  throw new Failure("not_found", "no agent host was found in the project or on PATH", {
    hint: `name one (${HOSTS.join(", ")}), or use \`majordomus setup --instructions\` for any other agent`,
  });
}

function chooseEntries(place: Place, hosts: Host[], { named, instructions, remove }: Request): ConfigEntry[] {
  const entries = hosts.flatMap((host) => entriesOf(host, place));
  const isForAnyHost = named.length === 0;
  if (instructions || (isForAnyHost && hosts.length > 0)) entries.push(skillEntry(place.root));
  if (place.scope === "project" && (instructions || (remove && isForAnyHost)))
    entries.push(instructionsEntry(place.root));
  // Several hosts may read one MCP file or skill, and those that stay still need it.
  const staying = HOSTS.filter((host) => remove && !hosts.includes(host)).map((host) => entriesOf(host, place));
  const isNeeded = ({ path }: ConfigEntry): boolean =>
    staying.some(([hooks, ...rest]) => rest.some((own) => own.path === path) && hooks && installedText(place, hooks));
  return entries.filter((entry) => !isNeeded(entry));
}

/** What only the user can do. Of the `chosen` hosts, `hosts` were set up. */
function hostSteps({ scope, env }: Place, chosen: Host[], hosts: Host[]): string[] {
  const steps = chosen.flatMap((host) =>
    hosts.includes(host)
      ? (CONFIGS[host].steps?.(scope) ?? []).flatMap((step) => (step ? `${HOST_TITLES[host]}: ${step}` : []))
      : `${HOST_TITLES[host]} has no personal file for one project. The nearest is \`majordomus setup ${host} --user\`, ` +
        "with `git config majordomus.hooks false` in each repository where you want no hooks.",
  );
  const hasHooks = hosts.length > 0;
  if (hasHooks) steps.push(PROMPTS_ARE_KEPT);
  if (hasHooks && scope === "local") steps.push("There is nothing to commit. Run it again in each worktree.");
  if (scope !== "project") return steps;
  const trouble = troubleOnPath(env);
  if (trouble?.isMissing) steps.push(`Put ${trouble.program} on PATH: until then no agent can call us.`);
  else if (trouble && hasHooks)
    steps.push(
      `A host started from a desktop may not find ${trouble.program}. \`majordomus setup --user\` names it in full.`,
    );
  const everywhere = hasHooks ? " `majordomus setup --user` reaches all your worktrees without that." : "";
  return [...steps, `Commit these files: other worktrees get them only once they are committed.${everywhere}`];
}

/** How to adopt a note. With `hasToldOfPrompts`, no hook will say that again. */
function storeSteps({ cwd, warn }: World, { root, commonDir }: Checkout, hasToldOfPrompts: boolean): string[] {
  const store = locateStore(root, commonDir, warn);
  if (hasToldOfPrompts) markPromptsTold(store);
  const note = findNoteToAdopt(store, cwd);
  return note ? [`To make ${note.name} the first record, run: ${note.command}`] : [];
}

function changeOf({ before, after }: FilePlan): keyof typeof VERBS {
  if (before === undefined) return "created";
  return after === undefined ? "removed" : "changed";
}

/** Without lines of context, which in these files may hold keys. */
function diffOf({ path, before = "", after = "" }: FilePlan): string {
  const { hunks } = structuredPatch(path, path, before, after, "", "", { context: 0 });
  const lines = hunks.flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines.filter((line) => line[0] !== "\\")]);
  return maskLikelySecrets(lines.join("\n").replace(/\r$/gm, ""));
}

function summary(scope: Scope, hosts: Host[], { remove, dryRun }: Request, hasChanges: boolean): string {
  const place = PLACES[scope];
  if (hasChanges && dryRun) return "Nothing was written.";
  if (remove) return `${hasChanges ? "Removed" : "Nothing to remove"} ${place}.`;
  if (scope === "local" && hosts.length === 0) return `Nothing was set up ${place}.`;
  const what = hosts.map((host) => HOST_TITLES[host]).join(", ") || "the instructions";
  return `${hasChanges ? "Set" : "Already set"} up ${place}: ${what}.`;
}
