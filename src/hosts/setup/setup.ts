import { lstatSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { HOST_TITLES, HOSTS, type Host } from "../../base/conversation";
import { asFailure, Failure, orElse } from "../../base/failure";
import { quotePath } from "../../base/text";
import type { World } from "../../base/world";
import { readCheckout, type Checkout } from "../../git/checkout";
import { maskLikelySecrets } from "../../secrets/likely";
import { fileNames, readCatalog } from "../../store/catalog";
import { markPromptsTold, PROMPTS_ARE_KEPT } from "../../store/hook-runs";
import { locateStore, type Store } from "../../store/workspace";
import { listFolder } from "../../system/files";
import type { ConfigEntry, Place, Scope } from "./entry";
import { instructionsEntry, sharedSkillEntry } from "./instructions";
import { entriesOf, findHosts, SETUP_ADAPTERS, troubleOnPath, userPlace, worktreePlace } from "./places";
import { applyPlans, diffOf, installedText, planFiles, separateScopes, type SetupPlan } from "./plan";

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
  const here = (): Checkout => readCheckout(world.cwd, world.env);
  // The user's own configuration needs no repository, so whatever is wrong with this one does not matter.
  const checkout = scope === "user" ? orElse(undefined, here) : here();
  const place = checkout && scope !== "user" ? worktreePlace(scope, checkout, world.env) : userPlace(world.env);
  const chosen = chooseHosts(world, checkout, options);
  const hosts = chosen.filter((host) => entriesOf(host, place).length > 0);

  const planned = planEntries(place, chooseEntries(place, hosts, options), remove);
  const { files, remarks } =
    checkout && scope !== "user" ? separateScopes(checkout, scope, remove, planned.files) : { ...planned, remarks: [] };
  const changes = files.filter(({ before, after }) => before !== after);
  if (!dryRun) applyPlans(changes);

  const steps = [...planned.remarks, ...remarks];
  for (const { path } of files.filter((file) => file.hasEditedEntry))
    steps.push(`${path} has a majordomus entry that setup did not write. It stays as it is: see that you want it.`);
  if (!remove) steps.push(...hostSteps(place, chosen));
  if (!remove && checkout) steps.push(...storeSteps(world, checkout, !dryRun && hosts.length > 0));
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

/** What only the user can do, once these hosts are set up. */
function hostSteps(place: Place, chosen: readonly Host[]): string[] {
  const { scope, env } = place;
  const isSetUp = (host: Host): boolean => entriesOf(host, place).length > 0;
  const steps = chosen.flatMap((host) =>
    isSetUp(host)
      ? SETUP_ADAPTERS[host].nextSteps(scope).map((step) => `${HOST_TITLES[host]}: ${step}`)
      : `${HOST_TITLES[host]} has no personal file for one project. The nearest is \`majordomus setup ${host} --user\`, ` +
        "with `git config majordomus.hooks false` in each repository where you want no hooks.",
  );
  const hasHooks = chosen.some(isSetUp);
  if (hasHooks) steps.push(PROMPTS_ARE_KEPT);
  if (hasHooks && scope === "local") steps.push("There is nothing to commit. Run it again in each worktree.");
  if (scope !== "project") return steps;
  const unreached = troubleOnPath(env);
  if (unreached && (hasHooks || unreached.isMissing))
    steps.push(
      unreached.isMissing
        ? `Put ${unreached.program} on PATH: until then no agent can call us.`
        : `A host started from a desktop may not find ${unreached.program}. \`majordomus setup --user\` names it in full.`,
    );
  const everywhere = hasHooks ? " `majordomus setup --user` reaches all your worktrees without that." : "";
  return [...steps, `Commit these files: other worktrees get them only once they are committed.${everywhere}`];
}

/** How to adopt a note. With `hasToldOfPrompts`, no hook will say that again. */
function storeSteps({ cwd, warn }: World, { root, commonDir }: Checkout, hasToldOfPrompts: boolean): string[] {
  try {
    const store = locateStore(root, commonDir, warn);
    if (hasToldOfPrompts) markPromptsTold(store);
    const note = findNoteToAdopt(store, cwd);
    return note ? [`To make ${note.name} the first record, run: ${note.command}`] : [];
  } catch {
    // A store that cannot be read does not undo the set-up, and `doctor` says what is wrong with it.
    return [];
  }
}

/** The likeliest first. */
const NOTE_NAMES = [
  /^hand[-_ ]?(?:off|over)$/i,
  /(?<![a-z])hand[-_ ]?(?:off|over)(?!.*template)/i,
  /^(?:next[-_ ]?(?:session|steps)|session[-_ ]?(?:notes|state|summary)|continue(?:[-_ ]here)?|progress)$/i,
];
const TEXT_ENDING = /\.(?:md|markdown|txt)$/i;

/** A note that was kept by hand at the root of a repository with no record yet, and what to run in `cwd` to store it. */
export function findNoteToAdopt(store: Store, cwd: string): { name: string; command: string } | undefined {
  const names = listFolder(store.root)
    .filter((name) => TEXT_ENDING.test(name))
    .sort();
  const name = NOTE_NAMES.flatMap((pattern) =>
    names.filter((candidate) => pattern.test(candidate.replace(TEXT_ENDING, ""))),
  ).find((candidate) => hasText(join(store.root, candidate)));
  if (name === undefined || fileNames(readCatalog(store)).length > 0) return undefined;
  const path = relative(cwd, join(store.root, name)).replaceAll(sep, "/");
  return { name, command: `majordomus handover --file ${quotePath(path)}` };
}

/** Not a link: in a cloned repository it could lead to any file of the user's. */
function hasText(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && stats.isFile() && stats.size > 0;
}
