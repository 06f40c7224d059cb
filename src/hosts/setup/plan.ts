import * as fs from "node:fs";
import { structuredPatch } from "diff";
import { basename, dirname, join, relative, sep } from "node:path";
import { asFailure, Failure, orElse } from "../../base/failure";
import type { Checkout } from "../../git/checkout";
import { isTracked } from "../../git/status";
import { worktreeRoots } from "../../git/worktrees";
import { replaceAtomically } from "../../system/files";
import { joinLines, readConfig, UnfitFile, type ConfigEntry, type Place, type Scope } from "./entry";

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
      if (plan.after === undefined && fs.lstatSync(entry.path).isSymbolicLink())
        plan.after = /\.jsonc?$/.test(entry.path) ? "{}\n" : "";
    });
  }
  return [...plans.values()];
}

export function applyPlans(plans: readonly FilePlan[]): void {
  for (const [index, { path, target, worktree, after }] of plans.entries()) {
    try {
      if (after === undefined) removeConfig(target, worktree);
      else writeConfig(target, after, worktree);
    } catch (error) {
      const { code, message, hint } = asFailure(error);
      const causes = plans.slice(0, index).map((done) => `${done.path} was changed already`);
      throw new Failure(code, `cannot write ${path}: ${message}`, { hint, causes });
    }
  }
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

/** The file to write, so that a link, as into a folder of dotfiles, stays a link. `worktree` is one that holds it. */
function targetOf(path: string, worktree?: string): string {
  const target = followLinks(path);
  // A repository that was just cloned must not steer a write to the user's own files, or to git's.
  if (worktree !== undefined) {
    const root = fs.realpathSync(worktree);
    if (!target.startsWith(root + sep) || target.startsWith(join(root, ".git") + sep)) {
      throw new Failure("unsafe_path", `${path} is reached through a symbolic link that leads out of the worktree`, {
        hint: "replace the link with a real folder or file, or use `majordomus setup --user`",
      });
    }
  }
  return target;
}

function followLinks(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  const parent = followLinks(dirname(path));
  if (fs.existsSync(parent) && !fs.statSync(parent).isDirectory()) throw new UnfitFile(`${parent} is not a folder`);
  if (fs.lstatSync(path, { throwIfNoEntry: false })) throw new UnfitFile(`${path} is a symbolic link to nothing`);
  return join(parent, basename(path));
}

/** Replaces the file in one step, and keeps its mode and owner. A new one in no worktree is private. */
function writeConfig(path: string, text: string, worktree: string | undefined): void {
  makeFolder(dirname(path));
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const fill = (descriptor: number): void => {
    fs.writeFileSync(descriptor, text);
    giveTo(old ?? fs.statSync(dirname(path)), descriptor);
    if (old) fs.fchmodSync(descriptor, old.mode & 0o7777);
  };
  replaceAtomically(path, { mode: old || worktree === undefined ? 0o600 : 0o666, fill, flush: true });
}

/** Also the folders that it leaves empty in a worktree, which would count as a trace of the host, and a skill's own. */
function removeConfig(path: string, worktree: string | undefined): void {
  fs.unlinkSync(path);
  const kept = worktree ?? dirname(basename(path) === "SKILL.md" ? dirname(path) : path);
  for (let folder = dirname(path); folder.startsWith(kept + sep); folder = dirname(folder)) {
    if (fs.readdirSync(folder).length > 0) return;
    fs.rmdirSync(folder);
  }
}

function makeFolder(path: string): void {
  if (fs.existsSync(path)) return;
  makeFolder(dirname(path));
  fs.mkdirSync(path);
  giveTo(fs.statSync(dirname(path)), path);
}

/** Run as root, as in a container, we must not leave files that their user cannot change. */
function giveTo({ uid, gid }: fs.Stats, file: string | number): void {
  if (process.geteuid?.() !== 0 || (uid === 0 && gid === 0)) return;
  if (typeof file === "number") fs.fchownSync(file, uid, gid);
  else fs.chownSync(file, uid, gid);
}

export interface SetupPlan {
  files: FilePlan[];
  /** What was left out, and why. */
  remarks: string[];
}

/**
 * `--local` leaves nothing to commit: it changes no tracked file, and hides from git those that it writes. A skill has
 * one path in both scopes, and is personal if it is hidden.
 */
export function separateScopes(checkout: Checkout, scope: Scope, remove: boolean, plans: FilePlan[]): SetupPlan {
  const file = join(checkout.commonDir, "info/exclude");
  const read = (): FilePlan =>
    namingFile(file, () => ({ path: file, before: readConfig(file), target: targetOf(file), after: undefined }));
  // Where the rules cannot be read, `--local` has hidden nothing.
  const excludes = scope === "project" ? orElse(undefined, read) : read();
  if (!excludes) return { files: plans, remarks: [] };
  let rules = excludes.before ?? "";
  const { files, remarks }: SetupPlan = { files: [], remarks: [] };
  for (const plan of plans) {
    if (plan.worktree === undefined || (scope === "project" && !plan.isSkill)) {
      files.push(plan);
      continue;
    }
    const path = relative(fs.realpathSync(checkout.root), plan.target).replaceAll(sep, "/");
    const isCommitted = isTracked(checkout.git, path);
    const rule = joinLines(["# majordomus setup --local", `/${path.replace(/[\\*?[]/g, "\\$&")}`], rules);
    const isPersonal = !isCommitted && rules.includes(rule);
    if (scope === "project") {
      if (remove && isPersonal) continue;
      if (isPersonal) rules = rules.replace(rule, "");
    } else if (plan.isSkill && !isPersonal && (isCommitted || plan.before !== undefined)) {
      continue;
    } else if (isCommitted) {
      remarks.push(
        `${plan.path} is tracked by git, so it stays as it is. \`majordomus setup --user\` needs no such file.`,
      );
      continue;
    } else if (!remove) {
      // Before a last line that has no newline, so that removal leaves that as it was.
      if (!isPersonal) rules = rules.replace(/(?<=^\ufeff?|\n)(?!\ufeff)(?=[^\n]*$)/, () => rule);
    } else if (!isInOtherWorktree(checkout, path)) {
      rules = rules.replace(rule, "");
    }
    files.push(plan);
  }
  if (rules === (excludes.before ?? "")) return { files, remarks };
  // A personal file is hidden before it is made, and until it is gone.
  const changed = { ...excludes, after: rules };
  return { files: remove ? [...files, changed] : [changed, ...files], remarks };
}

/** All worktrees share the rules. */
function isInOtherWorktree({ git, root }: Checkout, path: string): boolean {
  return worktreeRoots(git).some((other) => other !== root && fs.existsSync(join(other, path)));
}
