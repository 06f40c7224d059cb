// `--local` leaves nothing to commit: it changes no tracked file, and hides from git those that it writes.
import { existsSync, realpathSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Checkout } from "../../git/checkout";
import { isTracked } from "../../git/ignored";
import { worktreeRoots } from "../../git/worktrees";
import type { Scope } from "../config/adapter";
import { planText, type FilePlan } from "../config/plan";
import { joinLines } from "../config/text-blocks";

export interface SetupPlan {
  files: FilePlan[];
  /** What was left out, and why. */
  remarks: string[];
}

/** Keeps the project's files and the personal ones apart. A skill has one path in both, and is personal if hidden. */
export function separateScopes(checkout: Checkout, scope: Scope, remove: boolean, plans: FilePlan[]): SetupPlan {
  let excludes: FilePlan;
  try {
    excludes = planText(join(checkout.commonDir, "info/exclude"));
  } catch (error) {
    // Then `--local` has hidden nothing there.
    if (scope === "project") return { files: plans, remarks: [] };
    throw error;
  }
  let rules = excludes.before ?? "";
  const { files, remarks }: SetupPlan = { files: [], remarks: [] };
  for (const plan of plans) {
    if (plan.worktree === undefined || (scope === "project" && !plan.isSkill)) {
      files.push(plan);
      continue;
    }
    const path = relative(realpathSync(checkout.root), plan.target).replaceAll(sep, "/");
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
      if (!isPersonal) rules += joinLines(/[^\n]$/.test(rules) ? [""] : [], rules) + rule;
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
  return worktreeRoots(git).some((other) => other !== root && existsSync(join(other, path)));
}
