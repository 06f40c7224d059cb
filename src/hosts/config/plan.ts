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
  before: string | undefined;
  after: string | undefined;
  /** It has an entry of our name that is not as we write it, which stays as it is. */
  hasRemains: boolean;
}

/** Writes nothing, so that one file that is refused leaves all of them as they were. */
export function planFiles(place: Place, entries: readonly ConfigEntry[], action: "add" | "remove"): FilePlan[] {
  const plans = new Map<string, FilePlan>();
  for (const entry of entries) {
    namingFile(place, entry, () => {
      const before = readConfig(entry.path);
      if (action === "remove" && (before === undefined || !entry.isIn(before))) return;
      const target = targetOf(entry.path, place);
      const plan = plans.get(target) ?? { path: shown(place, entry), target, before, after: before, hasRemains: false };
      plans.set(target, plan);
      if (action === "add") plan.after = entry.add(plan.after);
      else if (plan.after !== undefined) plan.after = entry.remove(plan.after);
      const withoutOurs = plan.after === undefined ? undefined : entry.remove(plan.after);
      plan.hasRemains ||= withoutOurs !== undefined && entry.isIn(withoutOurs);
      // To delete the target of a link would leave the link dangling.
      if (plan.after === undefined && lstatSync(entry.path).isSymbolicLink())
        plan.after = /\.jsonc?$/.test(entry.path) ? "{}\n" : "";
    });
  }
  return [...plans.values()];
}

export function applyPlan(place: Place, { target, after }: FilePlan): void {
  if (after === undefined) removeConfig(target, place);
  else writeConfig(target, after, place);
}

export function isInstalled(place: Place, entry: ConfigEntry): boolean {
  return namingFile(place, entry, () => {
    const text = readConfig(entry.path);
    return text !== undefined && entry.isIn(text);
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

function shown(place: Place, { path }: ConfigEntry): string {
  return place.scope === "project" ? relative(place.root, path).replaceAll(sep, "/") : path;
}

function namingFile<T>(place: Place, entry: ConfigEntry, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof UnfitFile)) throw error;
    throw new Failure("bad_config", `${shown(place, entry)}: ${error.message}`, {
      hint: "no file was changed; mend that one, then run `majordomus setup` again",
    });
  }
}
