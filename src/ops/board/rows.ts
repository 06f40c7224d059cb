import { errorMessage } from "../../base/errors";
import { compareText, shorten } from "../../base/text";
import { isoSeconds, parseTime } from "../../base/time";
import { headline, nextActionName } from "../../briefing/key-sections";
import type { Policy } from "../../policy/policy";
import { freshnessOf } from "../../drift/freshness";
import { missingWorkTest, type NotedWork } from "../../drift/missing-work";
import { statesAtTips } from "../../drift/tip-states";
import { maskLikelySecrets } from "../../secrets/likely";
import { rootOfLane, worktreeOf } from "../../store/lanes";
import { serveRecord } from "../../store/record-file";
import { sharedScope } from "../../task/overlap";
import type { Workspace } from "../workspace";
import type { Attention, BoardRow, BoardTask } from "./shapes";
import type { Worktree } from "./worktrees";
import type { Piece } from "./survey";

const MAX_HEADLINE_BYTES = 500;

/** A row for each piece of work: the open ones first, and then the newest first. */
export function describePieces(
  workspace: Workspace,
  policy: Policy,
  pieces: readonly Piece[],
  worktrees: readonly Worktree[],
): [Piece, BoardRow][] {
  const standings = pieces.flatMap((piece) =>
    piece.record && piece.tip
      ? [{ piece, tree: piece.record.header, recorded: piece.record.header.head, tip: piece.tip }]
      : [],
  );
  const work = new Map<Piece, NotedWork>();
  for (const [{ piece, tree, tip }, state] of statesAtTips(workspace.checkout, standings)) {
    work.set(piece, { tree, state, tip, root: siteOf(piece)?.root });
  }
  const missing = piecesMissingWork(workspace, work);

  const rowOf = (piece: Piece): BoardRow => {
    const { branch, status, record } = piece;
    const served = record && serveRecord(workspace.store, record);
    const nextAction = served && headline(maskLikelySecrets(served.note), nextActionName(policy), policy);
    const tasks = piece.worktrees.flatMap((site) => taskOf(site, worktrees) ?? []);
    const task = piece.worktrees.find((site) => site.task)?.task;
    const updatedAt = record?.createdAt ?? parseTime(task?.checkpoint_at || (task?.started_at ?? ""));
    const attention: Attention[] = [];
    const age = workspace.world.now() - (updatedAt ?? Infinity);
    if (status === "open" && freshnessOf(age, policy) === "stale") attention.push("stale");
    if (missing.has(piece)) attention.push("work_missing");
    if (tasks.some(({ overlaps }) => overlaps.length > 0)) attention.push("scope_overlap");
    return {
      branch,
      status,
      ...whereabouts(workspace, piece, worktrees),
      updated_at: updatedAt === undefined ? null : isoSeconds(updatedAt),
      git_state: work.get(piece)?.state ?? (record && status === "open" ? "unknown" : null),
      agent: record?.header.agent ?? null,
      next_action: nextAction ? shorten(nextAction, MAX_HEADLINE_BYTES) : null,
      attention,
      handover: served?.summary ?? null,
      tasks,
    };
  };
  return pieces
    .map((piece): [Piece, BoardRow] => [piece, rowOf(piece)])
    .sort(([, left], [, right]) => byRank(left, right));
}

function byRank(left: BoardRow, right: BoardRow): number {
  return (
    Number(right.status === "open") - Number(left.status === "open") ||
    compareText(right.updated_at ?? "", left.updated_at ?? "") ||
    compareText(left.branch, right.branch)
  );
}

/** Of several worktrees with one branch, the one that wrote the note. */
function siteOf({ worktrees, record }: Piece): Worktree | undefined {
  return worktrees.find(({ root }) => root === record?.header.worktree) ?? worktrees[0];
}

function piecesMissingWork({ checkout, world }: Workspace, work: Map<Piece, NotedWork>): Set<Piece> {
  // Halfway through a rebase or a bisection the files are neither as they were nor as they will be.
  const isAtRest = (site: Worktree | undefined): boolean => !site || site.state === "checked_out";
  const judged = [...work].filter(([piece]) => piece.status === "open" && isAtRest(siteOf(piece)));
  const isMissing = missingWorkTest(
    checkout,
    judged.map(([, noted]) => noted),
  );
  const missing = new Set<Piece>();
  for (const [piece, noted] of judged) {
    try {
      if (isMissing(noted)) missing.add(piece);
    } catch (error) {
      world.warn(`cannot tell whether the work on ${piece.branch} is there: ${errorMessage(error)}`);
    }
  }
  return missing;
}

function whereabouts(
  { store }: Workspace,
  piece: Piece,
  worktrees: readonly Worktree[],
): Pick<BoardRow, "worktree" | "worktree_state"> {
  const site = siteOf(piece);
  if (site) return { worktree: site.root, worktree_state: site.state };
  const { record } = piece;
  if (record?.origin !== "written") return { worktree: record?.header.worktree ?? "", worktree_state: "elsewhere" };
  const places = [rootOfLane(piece.lane), record.header.worktree, worktreeOf(store, record.header)];
  // A worktree that was moved has taken its copy of the record along.
  const writer = worktrees.find(
    ({ root, store: { state } }) => places.includes(root) || record.worktreeFile?.startsWith(state),
  );
  return { worktree: writer?.root ?? record.header.worktree, worktree_state: writer ? "not_checked_out" : "gone" };
}

function taskOf({ task, root }: Worktree, worktrees: readonly Worktree[]): BoardTask | undefined {
  if (!task) return undefined;
  const overlaps = worktrees.flatMap((other) => {
    if (!other.task || other.root === root) return [];
    const paths = sharedScope(task.scope, other.task.scope);
    return paths.length > 0 ? [{ task_id: other.task.id, branch: other.branch, worktree: other.root, paths }] : [];
  });
  return { id: task.id, task: maskLikelySecrets(task.task), scope: task.scope, worktree: root, overlaps };
}
