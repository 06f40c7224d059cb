import { asFailure } from "../base/errors";
import { Failure } from "../base/failure";
import { HOST_TITLES, HOSTS, type Host } from "../base/hosts";
import type { World } from "../base/world";
import { readCheckout } from "../git/checkout";
import { maskLikelySecrets } from "../secrets/likely";
import type { ConfigEntry, Place, Scope } from "../hosts/config/adapter";
import { ADAPTERS, findHosts, userPlace } from "../hosts/config/hosts";
import { instructionsEntry } from "../hosts/config/instructions";
import { applyPlan, diffOf, isInstalled, planFiles, type FilePlan } from "../hosts/config/plan";
import { findProgram } from "../system/programs";

export interface SetupOptions {
  hosts: readonly Host[];
  user: boolean;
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
  const { remove, dryRun } = options;
  const place: Place = options.user
    ? userPlace(world.env)
    : { scope: "project", root: readCheckout(world.cwd, world.env).root };
  const hosts = chooseHosts(world, options);
  const entries = hosts.flatMap((host) => ADAPTERS[host].entries(place));
  const withInstructions = options.instructions || (remove && options.hosts.length === 0);
  if (withInstructions && place.scope === "project") entries.push(instructionsEntry(place.root));

  const plans = remove ? planFiles(place, unshared(place, hosts, entries), "remove") : planFiles(place, entries, "add");
  const changes = plans.filter(({ before, after }) => before !== after);
  if (!dryRun) applyAll(place, changes);
  const remains = plans
    .filter(({ hasRemains }) => hasRemains)
    .map(
      ({ path }) => `${path} has a majordomus entry that setup did not write. It stays as it is: see that you want it.`,
    );
  return {
    scope: place.scope,
    hosts,
    dry_run: dryRun,
    files: changes.map((plan) => ({
      path: plan.path,
      change: plan.before === undefined ? "created" : plan.after === undefined ? "removed" : "changed",
      ...(dryRun && { diff: maskLikelySecrets(diffOf(plan)) }),
    })),
    next_steps: remove ? remains : [...remains, ...nextSteps(world, place.scope, hosts)],
  };
}

function chooseHosts(world: World, { hosts, instructions, remove }: SetupOptions): Host[] {
  if (hosts.length > 0 || instructions) return HOSTS.filter((host) => hosts.includes(host));
  const found = remove ? [...HOSTS] : findHosts(rootIfAny(world), world.env);
  if (found.length > 0) return found;
  throw new Failure("not_found", "no agent host was found in the project or on PATH", {
    hint: `name one (${HOSTS.join(", ")}), or use \`majordomus setup --instructions\` for any other agent`,
  });
}

function rootIfAny({ cwd, env }: World): string | undefined {
  try {
    return readCheckout(cwd, env).root;
  } catch (error) {
    if (error instanceof Failure && error.code === "not_a_worktree") return undefined;
    throw error;
  }
}

/** Two hosts may read one MCP file, and the one that stays still needs its entry. */
function unshared(place: Place, leaving: readonly Host[], entries: readonly ConfigEntry[]): ConfigEntry[] {
  const isNeededBy = (host: Host, { path }: ConfigEntry): boolean => {
    const own = ADAPTERS[host].entries(place);
    const isSharer = own.some((entry) => entry.path === path);
    return isSharer && own.some((entry) => entry.purpose === "hooks" && isInstalled(place, entry));
  };
  return entries.filter((entry) => !HOSTS.some((host) => !leaving.includes(host) && isNeededBy(host, entry)));
}

function applyAll(place: Place, plans: readonly FilePlan[]): void {
  plans.forEach((plan, index) => {
    try {
      applyPlan(place, plan);
    } catch (error) {
      const { code, message, hint } = asFailure(error);
      const causes = plans.slice(0, index).map(({ path }) => `${path} was changed already`);
      throw new Failure(code, `cannot write ${plan.path}: ${message}`, { hint, causes });
    }
  });
}

function nextSteps({ env }: World, scope: Scope, hosts: readonly Host[]): string[] {
  const steps = hosts.flatMap((host) => ADAPTERS[host].nextSteps(scope).map((step) => `${HOST_TITLES[host]}: ${step}`));
  if (!findProgram("majordomus", env)) steps.unshift("Put majordomus on PATH: until then no agent can call it.");
  if (scope === "project") {
    const everywhere = hosts.length > 0 ? " `majordomus setup --user` reaches all your worktrees without that." : "";
    steps.push(`Commit these files: other worktrees get them only once they are committed.${everywhere}`);
  }
  return steps;
}
