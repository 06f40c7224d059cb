import { lstatSync } from "node:fs";
import { relative, sep } from "node:path";
import { structuredPatch } from "diff";
import { Failure } from "../../base/failure";
import { UnfitFile, type ConfigEntry, type Place } from "./adapter";
import { readConfig, removeConfig, targetOf, writeConfig } from "./config-file";

/** One file before and after. Undefined is no file. */
export interface FilePlan {
  /** As it is shown. */
  path: string;
  target: string;
  /** The root of the worktree that it lies in. */
  worktree?: string;
  isSkill?: boolean;
  before: string | undefined;
  after: string | undefined;
  /** It has an entry of our name that is not as we write it, which stays as it is. */
  hasEditedEntry?: boolean;
}

/** Writes nothing, so that one file that is refused leaves all of them as they were. */
export function planFiles(place: Place, entries: readonly ConfigEntry[], action: "add" | "remove"): FilePlan[] {
  const plans = new Map<string, FilePlan>();
  for (const entry of entries) {
    namingFile(shownPath(place, entry), () => {
      const before = readConfig(entry.path);
      if (action === "remove" && (before === undefined || !entry.isIn(before))) return;
      const worktree = worktreeOf(place, entry);
      const target = targetOf(entry.path, worktree);
      const file = { path: shownPath(place, entry), target, worktree, isSkill: entry.purpose === "skill" };
      const plan: FilePlan = plans.get(target) ?? { ...file, before, after: before };
      plans.set(target, plan);
      if (action === "add") plan.after = entry.add(plan.after);
      else if (plan.after !== undefined) plan.after = entry.remove(plan.after);
      const withoutOurs = plan.after === undefined ? undefined : entry.remove(plan.after);
      plan.hasEditedEntry ||= withoutOurs !== undefined && entry.isIn(withoutOurs);
      // To delete the target of a link would leave the link dangling.
      if (plan.after === undefined && lstatSync(entry.path).isSymbolicLink())
        plan.after = /\.jsonc?$/.test(entry.path) ? "{}\n" : "";
    });
  }
  return [...plans.values()];
}

/** No change yet to a file that is no host's, and lies in no worktree. */
export function planText(path: string): FilePlan {
  return namingFile(path, () => {
    const before = readConfig(path);
    return { path, target: targetOf(path, undefined), before, after: before };
  });
}

export function applyPlan({ target, worktree, after }: FilePlan): void {
  if (after === undefined) removeConfig(target, worktree);
  else writeConfig(target, after, worktree);
}

/** The text of the entry's file, if the entry is in it. */
export function installedText(place: Place, entry: ConfigEntry): string | undefined {
  return namingFile(shownPath(place, entry), () => {
    const text = readConfig(entry.path);
    return text !== undefined && entry.isIn(text) ? text : undefined;
  });
}

/** Without lines of context, which in these files may hold keys. */
export function diffOf({ path, before = "", after = "" }: FilePlan): string {
  const { hunks } = structuredPatch(path, path, before, after, "", "", { context: 0 });
  return hunks
    .flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines.filter((line) => !line.startsWith("\\"))])
    .map((line) => line.replace(/\r$/, ""))
    .join("\n");
}

function shownPath(place: Place, entry: ConfigEntry): string {
  const worktree = worktreeOf(place, entry);
  return worktree === undefined ? entry.path : relative(worktree, entry.path).replaceAll(sep, "/");
}

function worktreeOf({ scope, root }: Place, { isInHome }: ConfigEntry): string | undefined {
  return scope === "user" || isInHome ? undefined : root;
}

function namingFile<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof UnfitFile)) throw error;
    throw new Failure("bad_config", `${path}: ${error.message}`, {
      hint: "no file was changed; mend that one, then run `majordomus setup` again",
    });
  }
}
