import * as fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { asFailure, Failure, orElse } from "../../base/failure";
import { isTracked } from "../../git/status";
import { worktreeRootsOf } from "../../git/worktrees";
import { removeIfEmpty, replaceAtomically, withSlashes } from "../../system/files";
import { joinLines, readConfig, UnfitFile, type ConfigEntry, type Place } from "./entry";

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

/** Writes nothing, so that one file that is refused leaves all as they were. What it leaves out goes into `remarks`. */
export function planFiles(place: Place, entries: ConfigEntry[], remove: boolean, remarks: Set<string>): FilePlan[] {
  const plans = new Map<string, FilePlan>();
  for (const entry of entries) {
    try {
      if (remove && installedText(place, entry) === undefined) continue;
      const file = namingFile(place, entry.path, () => openFile(place, entry.path));
      const plan = plans.get(file.target) ?? { ...file, isSkill: entry.isSkill };
      namingFile(place, entry.path, () => {
        plan.after = remove ? plan.after && entry.remove(plan.after) : entry.add(plan.after, place.program);
        plan.hasEditedEntry ||= entry.isIn((plan.after && entry.remove(plan.after)) ?? "");
      });
      // To delete the target of a link would leave the link dangling.
      if (plan.after === undefined && fs.lstatSync(entry.path).isSymbolicLink())
        plan.after = /\.jsonc?$/.test(entry.path) ? "{}\n" : "";
      plans.set(plan.target, plan);
    } catch (error) {
      // A skill whose place is taken, or linked to elsewhere, does not keep the hooks from being set up.
      if (!entry.isSkill) throw error;
      remarks.add(`The handover skill was left out: ${asFailure(error).message}.`);
    }
  }
  return separateScopes(place, [...plans.values()], remove, remarks);
}

export function applyPlans(plans: readonly FilePlan[]): void {
  for (const [index, plan] of plans.entries()) {
    try {
      if (plan.after === undefined) removeFile(plan);
      else writeFile(plan, plan.after);
    } catch (error) {
      const { code, message, hint } = asFailure(error);
      const causes = plans.slice(0, index).map((done) => `${done.path} was changed already`);
      throw new Failure(code, `cannot write ${plan.path}: ${message}`, { hint, causes });
    }
  }
}

/** The text of the entry's file, if the entry is in it. */
export function installedText(place: Place, { path, isIn }: ConfigEntry): string | undefined {
  return namingFile(place, path, () => {
    const text = readConfig(path);
    return text !== undefined && isIn(text) ? text : undefined;
  });
}

/**
 * `--local` leaves nothing to commit: it changes no tracked file, and hides from git those that it writes. A skill has
 * one path in both scopes, and is personal if it is hidden.
 */
function separateScopes(place: Place, plans: FilePlan[], remove: boolean, remarks: Set<string>): FilePlan[] {
  const { scope, checkout } = place;
  if (!checkout) return plans;
  const { git, root, commonDir } = checkout;
  const file = join(commonDir, "info/exclude");
  const open = (): FilePlan => namingFile(place, file, () => openFile(place, file));
  // Where the rules cannot be read, `--local` has hidden nothing.
  const excludes = scope === "project" ? orElse(undefined, open) : open();
  if (!excludes) return plans;
  let rules = excludes.before ?? "";
  const kept = plans.filter((plan) => {
    if (plan.worktree === undefined || (scope === "project" && !plan.isSkill)) return true;
    const path = withSlashes(relative(fs.realpathSync(root), plan.target));
    const rule = joinLines(["# majordomus setup --local", `/${path.replace(/[\\*?[]/g, "\\$&")}`], rules);
    const isCommitted = isTracked(git, path);
    const isPersonal = !isCommitted && rules.includes(rule);
    if (scope === "project") {
      if (isPersonal && !remove) rules = rules.replace(rule, "");
      return !(isPersonal && remove);
    }
    if (plan.isSkill && !isPersonal && (isCommitted || plan.before !== undefined)) return false;
    if (isCommitted) {
      remarks.add(
        `${plan.path} is tracked by git, so it stays as it is. \`majordomus setup --user\` needs no such file.`,
      );
      return false;
    }
    // All worktrees share the rules.
    if (remove && !worktreeRootsOf(commonDir).some((other) => other !== root && fs.existsSync(join(other, path))))
      rules = rules.replace(rule, "");
    // Before a last line that has no newline, so that removal leaves that as it was.
    if (!remove && !isPersonal) rules = rules.replace(/(?<=^\ufeff?|\n)(?!\ufeff)(?=[^\n]*$)/, () => rule);
    return true;
  });
  if (rules !== (excludes.before ?? "")) excludes.after = rules;
  // A personal file is hidden before it is made, and until it is gone.
  return remove ? [...kept, excludes] : [excludes, ...kept];
}

/** A file in the worktree is shown from its root. */
function locate({ checkout, root }: Place, path: string): Pick<FilePlan, "path" | "worktree"> {
  const isInside = checkout && path.startsWith(join(root, sep)) && path !== join(checkout.commonDir, "info/exclude");
  return isInside ? { path: withSlashes(relative(root, path)), worktree: root } : { path };
}

function namingFile<T>(place: Place, path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof UnfitFile)) throw error;
    throw new Failure("bad_config", `${locate(place, path).path}: ${error.message}`, {
      hint: "no file was changed; mend that one, then run `majordomus setup` again",
    });
  }
}

/** A plan that changes nothing yet. It is for a link's target, so that a link into a folder of dotfiles stays one. */
function openFile(place: Place, path: string): FilePlan {
  const before = readConfig(path);
  const plan = { ...locate(place, path), target: followLinks(path), before, after: before };
  // A repository that was just cloned must not steer a write to the user's own files, or to git's.
  const root = plan.worktree && fs.realpathSync(plan.worktree);
  if (!root || (plan.target.startsWith(root + sep) && !plan.target.startsWith(join(root, ".git") + sep))) return plan;
  throw new Failure("unsafe_path", `${path} is reached through a symbolic link that leads out of the worktree`, {
    hint: "replace the link with a real folder or file, or use `majordomus setup --user`",
  });
}

function followLinks(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  const parent = followLinks(dirname(path));
  if (fs.existsSync(parent) && !fs.statSync(parent).isDirectory()) throw new UnfitFile(`${parent} is not a folder`);
  if (fs.lstatSync(path, { throwIfNoEntry: false })) throw new UnfitFile(`${path} is a symbolic link to nothing`);
  return join(parent, basename(path));
}

/** Replaces the file in one step, and keeps its mode and owner. A new one in no worktree is private. */
function writeFile({ target, worktree }: FilePlan, text: string): void {
  const old = fs.statSync(target, { throwIfNoEntry: false });
  const { uid, gid } = old ?? makeFolder(dirname(target));
  const fill = (descriptor: number): void => {
    fs.writeFileSync(descriptor, text);
    if (isRootFor(uid)) fs.fchownSync(descriptor, uid, gid);
    if (old) fs.fchmodSync(descriptor, old.mode & 0o7777);
  };
  replaceAtomically(target, { mode: old || worktree === undefined ? 0o600 : 0o666, fill, flush: true });
}

function makeFolder(path: string): fs.Stats {
  if (!fs.existsSync(path)) {
    const { uid, gid } = makeFolder(dirname(path));
    fs.mkdirSync(path);
    if (isRootFor(uid)) fs.chownSync(path, uid, gid);
  }
  return fs.statSync(path);
}

/** Run as root, as in a container, we must not leave files that their user cannot change. */
function isRootFor(uid: number): boolean {
  return process.geteuid?.() === 0 && uid !== 0;
}

/** Also the folders that it leaves empty in a worktree, which would count as a trace of the host, and a skill's own. */
function removeFile({ target, worktree, isSkill }: FilePlan): void {
  fs.unlinkSync(target);
  const kept = worktree ?? dirname(isSkill ? dirname(target) : target);
  for (let folder = dirname(target); folder.startsWith(kept + sep); folder = dirname(folder)) removeIfEmpty(folder);
}
