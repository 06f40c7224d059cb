import { HOST_TITLES, type Host } from "../../base/conversation";
import type { World } from "../../base/world";
import type { Checkout } from "../../git/checkout";
import { markPromptsTold } from "../../store/activity-files";
import { locateStore } from "../../store/layout";
import type { Scope } from "../config/adapter";
import { SETUP_ADAPTERS } from "../config/hosts";
import { findNoteToAdopt } from "./adopt";
import { missingFromPath, onShellPathOnly } from "./places";

/** What only the user can do, once these hosts are set up. */
export function hostSteps({ env }: World, scope: Scope, hosts: readonly Host[]): string[] {
  const steps = hosts.flatMap((host) =>
    SETUP_ADAPTERS[host].nextSteps(scope).map((step) => `${HOST_TITLES[host]}: ${step}`),
  );
  if (missingFromPath(env).includes("majordomus")) {
    const loss = scope === "project" ? "no agent can call it" : "the hooks work, but no agent can run it in a shell";
    steps.unshift(`Put majordomus on PATH: until then ${loss}.`);
  }
  if (hosts.length > 0) steps.push(PROMPTS_ARE_KEPT);
  if (scope === "local" && hosts.length > 0) steps.push("There is nothing to commit. Run it again in each worktree.");
  if (scope !== "project") return steps;
  const unreachable = hosts.length > 0 && onShellPathOnly(env);
  if (unreachable)
    steps.push(
      `A host started from a desktop may not find ${unreachable}. \`majordomus setup --user\` names it in full.`,
    );
  const everywhere = hosts.length > 0 ? " `majordomus setup --user` reaches all your worktrees without that." : "";
  return [...steps, `Commit these files: other worktrees get them only once they are committed.${everywhere}`];
}

export function stepWithoutLocalScope(host: Host): string {
  return (
    `${HOST_TITLES[host]} has no personal file for one project. The nearest is \`majordomus setup ${host} --user\`, ` +
    "with `git config majordomus.hooks false` in each repository where you want no hooks."
  );
}

/** How to adopt a note. With `hasToldOfPrompts`, no hook will say that again. */
export function storeSteps({ cwd, warn }: World, { root, commonDir }: Checkout, hasToldOfPrompts: boolean): string[] {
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

export const PROMPTS_ARE_KEPT: string =
  "Your prompts are kept in the repository's git folder for 14 days, with likely secrets masked. After a cut-off they " +
  "reach the next agent, which may be another vendor's. `git config majordomus.prompts false` keeps none.";
