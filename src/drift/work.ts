// Is the work that a note describes still here? It is the commits up to the note's head, and its uncommitted changes.
import type { Drift } from "../base/results";
import { DELETED } from "../base/tree-state";
import { findCommittedWork, isRewrittenInHead } from "./committed-work";
import type { Comparison } from "./comparison";
import { isUncommittedWorkHere } from "./uncommitted-work";
import type { FileVersions } from "./versions";

export interface WorkVerdict {
  work: Drift["work"];
  missing: string[];
}

export function judgeWork(comparison: Comparison): WorkVerdict {
  const { state, committed, versions, changes } = comparison;
  const commits = findCommittedWork(comparison);
  const isBack = ([path, { then, now, isUndone }]: [string, FileVersions]): boolean =>
    isUndone || (then !== now && now === commits?.files.get(path)?.before);
  const back = new Set([...versions].filter(isBack).map(([path]) => path));

  // A new file that has moved is not lost, unless the move only took the work's own rename back.
  const moved = new Set(changes.filter(({ to }) => to !== null && !back.has(to)).map(({ path }) => path));
  const gone = [...back].filter((path) => !moved.has(path));
  // Git never saw an uncommitted file, so it cannot recognise one that was both moved and edited.
  const addedNames = new Set(
    changes.filter(({ change, path }) => change === "added" && !back.has(path)).map(({ path }) => baseName(path)),
  );
  const missing = gone.filter((path) => versions.get(path)?.now !== DELETED || !addedNames.has(baseName(path)));
  if (missing.length > 0) return { work: "missing", missing: missing.sort() };

  const hasCommits = (): boolean =>
    state.kind === "diverged"
      ? commits !== undefined && isRewrittenInHead(comparison, commits)
      : state.kind !== "unknown" || committed?.size === 0;
  const isPresent = gone.length === 0 && isUncommittedWorkHere(comparison, commits?.base) && hasCommits();
  return { work: isPresent ? "present" : "unknown", missing };
}

function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
