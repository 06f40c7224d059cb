import { HOSTS, type Host } from "../../base/conversation";
import { asFailure } from "../../base/errors";
import { Failure } from "../../base/failure";
import type { World } from "../../base/world";
import { readCheckout, type Checkout } from "../../git/checkout";
import { maskLikelySecrets } from "../../secrets/likely";
import type { ConfigEntry, Place, Scope } from "../config/adapter";
import { entriesOf, findHosts } from "../config/hosts";
import { instructionsEntry } from "../config/instructions";
import { applyPlan, diffOf, installedText, planFiles, type FilePlan } from "../config/plan";
import { sharedSkillEntry } from "../config/skill";
import { separateScopes, type SetupPlan } from "./local-files";
import { hostSteps, stepWithoutLocalScope, storeSteps } from "./next-steps";
import { userPlace, worktreePlace } from "./places";

interface SetupOptions {
  hosts: readonly Host[];
  scope: Scope;
  instructions: boolean;
  remove: boolean;
  dryRun: boolean;
}

export interface SetupResult {
  scope: Scope;
  hosts: Host[];
  dry_run: boolean;
  /** `diff` stands only in a dry run. */
  files: { path: string; change: "created" | "changed" | "removed"; diff?: string }[];
  /** What the user must still do. */
  next_steps: string[];
}

export function setUp(world: World, options: SetupOptions): SetupResult {
  const { scope, remove, dryRun } = options;
  const checkout = scope === "user" ? checkoutIfAny(world) : readCheckout(world.cwd, world.env);
  const place = checkout && scope !== "user" ? worktreePlace(scope, checkout, world.env) : userPlace(world.env);
  const chosen = chooseHosts(world, checkout, options);
  const hosts = chosen.filter((host) => entriesOf(host, place).length > 0);

  const planned = planEntries(place, chooseEntries(place, hosts, options), remove);
  const { files, remarks } =
    checkout && scope !== "user" ? separateScopes(checkout, scope, remove, planned.files) : { ...planned, remarks: [] };
  const changes = files.filter(({ before, after }) => before !== after);
  if (!dryRun) applyAll(changes);

  const steps = [...planned.remarks, ...remarks, ...files.filter((file) => file.hasEditedEntry).map(editedRemark)];
  if (!remove) {
    steps.push(...chosen.filter((host) => !hosts.includes(host)).map(stepWithoutLocalScope));
    steps.push(
      ...hostSteps(world, scope, hosts),
      ...(checkout ? storeSteps(world, checkout, !dryRun && hosts.length > 0) : []),
    );
  }
  return {
    scope,
    hosts,
    dry_run: dryRun,
    files: changes.map((plan) => ({
      path: plan.path,
      change: plan.before === undefined ? "created" : plan.after === undefined ? "removed" : "changed",
      ...(dryRun && { diff: maskLikelySecrets(diffOf(plan)) }),
    })),
    next_steps: steps,
  };
}

/** The user's own configuration needs no repository, so whatever is wrong with this one does not matter. */
function checkoutIfAny({ cwd, env }: World): Checkout | undefined {
  try {
    return readCheckout(cwd, env);
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

function chooseHosts({ env }: World, checkout: Checkout | undefined, options: SetupOptions): Host[] {
  const { hosts, instructions, remove } = options;
  if (hosts.length > 0 || instructions) return HOSTS.filter((host) => hosts.includes(host));
  const found = remove ? [...HOSTS] : findHosts(checkout?.root, env);
  if (found.length > 0) return found;
  throw new Failure("not_found", "no agent host was found in the project or on PATH", {
    hint: `name one (${HOSTS.join(", ")}), or use \`majordomus setup --instructions\` for any other agent`,
  });
}

function chooseEntries(place: Place, hosts: readonly Host[], options: SetupOptions): ConfigEntry[] {
  const entries = hosts.flatMap((host) => entriesOf(host, place));
  const isForAnyHost = options.hosts.length === 0;
  if (options.instructions || (isForAnyHost && hosts.length > 0)) entries.push(sharedSkillEntry(place));
  if (place.scope === "project" && (options.instructions || (options.remove && isForAnyHost)))
    entries.push(instructionsEntry(place.root));
  return options.remove ? unshared(place, hosts, entries) : entries;
}

/** Several hosts may read one MCP file or skill, and those that stay still need it. */
function unshared(place: Place, leaving: readonly Host[], entries: readonly ConfigEntry[]): ConfigEntry[] {
  const isNeededBy = (host: Host, { path }: ConfigEntry): boolean => {
    const own = entriesOf(host, place);
    const isSharer = own.some((entry) => entry.path === path);
    return isSharer && own.some((entry) => entry.purpose === "hooks" && installedText(place, entry) !== undefined);
  };
  return entries.filter((entry) => !HOSTS.some((host) => !leaving.includes(host) && isNeededBy(host, entry)));
}

/** A skill whose place is taken, or linked to elsewhere, does not keep the hooks from being set up. */
function planEntries(place: Place, entries: readonly ConfigEntry[], remove: boolean): SetupPlan {
  const action = remove ? "remove" : "add";
  const remarks = new Set<string>();
  const usable = entries.filter((entry) => {
    try {
      if (entry.purpose === "skill") planFiles(place, [entry], action);
      return true;
    } catch (error) {
      remarks.add(`The handover skill was left out: ${asFailure(error).message}.`);
      return false;
    }
  });
  return { files: planFiles(place, usable, action), remarks: [...remarks] };
}

function applyAll(plans: readonly FilePlan[]): void {
  plans.forEach((plan, index) => {
    try {
      applyPlan(plan);
    } catch (error) {
      const { code, message, hint } = asFailure(error);
      const causes = plans.slice(0, index).map(({ path }) => `${path} was changed already`);
      throw new Failure(code, `cannot write ${plan.path}: ${message}`, { hint, causes });
    }
  });
}

function editedRemark({ path }: FilePlan): string {
  return `${path} has a majordomus entry that setup did not write. It stays as it is: see that you want it.`;
}
