import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../base/errors";
import { compareText, shorten } from "../../base/text";
import { isoSeconds, parseTime } from "../../base/time";
import { headline, nextActionName, sectionText } from "../../briefing/key-sections";
import { freshnessOf } from "../../drift/freshness";
import { commitsBehind, gitStateOf } from "../../drift/git-state";
import { missingFilesFinder, type NotedWork } from "../../drift/missing-work";
import { statesAtTips } from "../../drift/tip-states";
import type { Policy } from "../../policy/policy";
import { maskLikelySecrets } from "../../secrets/likely";
import { worktreeOf } from "../../store/catalog";
import type { StoredRecord } from "../../store/record";
import { findSnapshot } from "../../store/snapshots";
import { sharedScope } from "../../store/task";
import { serve } from "../threads/gather";
import { nameThread } from "../threads/objective";
import { lastThreadOf } from "../threads/situation";
import type { Attention, BoardRow, BoardTask } from "./shapes";
import type { Survey, Work } from "./survey";
import type { Worktree } from "./worktrees";

const MAX_HEADLINE_BYTES = 500;
export const MAX_FILES = 20;

/** A row for each piece of work: the open ones first, and then the newest first. */
export function describeWork(survey: Survey, policy: Policy, listed: readonly Work[]): [Work, BoardRow][] {
  const { worktrees } = survey;
  const records = new Map(listed.map((each) => [each, each.entry && survey.list.open(each.entry)]));
  const standings = [...records].flatMap(([work, record]) =>
    record && work.tip ? [{ work, tree: record.header, recorded: record.header.head, tip: work.tip }] : [],
  );
  const noted = new Map<Work, NotedWork>();
  for (const [{ work, tree, tip }, state] of statesAtTips(survey.checkout, standings)) {
    noted.set(work, { tree, state, tip, root: outIn(work)?.root });
  }
  const behind = new Map<Work, number>();
  for (const [work, { state, tree, tip }] of noted) {
    const there = { ...survey.checkout, branch: work.branch, head: tip };
    // Each costs git calls, and it is a note from another machine that has yet to be pulled.
    if (state === "diverged" && work.status === "open" && records.get(work)?.origin !== "written")
      behind.set(work, commitsBehind(there, tree.head, gitStateOf(there, tree.head)));
  }
  const missing = missingAmong(survey, noted, behind);
  const workers = survey.atWork.map((activity) => ({ ...activity.journal, thread: lastThreadOf(survey, activity) }));

  const rowOf = (work: Work): BoardRow => {
    const { branch, status, thread, entry } = work;
    const record = records.get(work);
    const served = record && entry && serve(survey, entry);
    const nextAction = served && nextStep(maskLikelySecrets(served.note), policy);
    const tasks = work.worktrees.flatMap((worktree) => taskOf(worktree, worktrees) ?? []);
    const task = work.worktrees.find((worktree) => worktree.task)?.task;
    const updatedAt = record?.createdAt ?? parseTime(task?.checkpoint_at || (task?.started_at ?? ""));
    const attention: Attention[] = [];
    const age = survey.world.now() - (updatedAt ?? Infinity);
    if (status === "open" && freshnessOf(age, policy) === "stale") attention.push("stale");
    if (missing.has(work)) attention.push("work_missing");
    if (tasks.some(({ overlaps }) => overlaps.length > 0)) attention.push("scope_overlap");
    return {
      branch,
      status,
      thread: thread?.id ?? null,
      objective: thread ? nameThread(survey, thread, policy).objective : null,
      ...whereabouts(survey, work, record),
      updated_at: updatedAt === undefined ? null : isoSeconds(updatedAt),
      git_state: noted.get(work)?.state ?? (record && status === "open" ? "unknown" : null),
      behind: behind.get(work) ?? 0,
      agent: record?.header.agent ?? null,
      next_action: nextAction ? shorten(nextAction, MAX_HEADLINE_BYTES) : null,
      attention,
      handover: served ? { ...served.summary, path: fileIn(worktrees.slice(1), record) ?? served.summary.path } : null,
      tasks,
      missing_files: missing.get(work)?.slice(0, MAX_FILES) ?? [],
      missing_files_total: missing.get(work)?.length ?? 0,
      snapshot: (record && missing.has(work) ? findSnapshot(survey.store, { record: record.id })?.id : null) ?? null,
      at_work:
        status === "open" && thread
          ? workers.filter((each) => each.thread === thread).map(({ host, id }) => ({ host, id }))
          : [],
    };
  };
  return listed.map((work): [Work, BoardRow] => [work, rowOf(work)]).sort(([, left], [, right]) => byRank(left, right));
}

/** A first line such as "Run these:" says nothing without those that follow. */
function nextStep(note: string, policy: Policy): string {
  const first = headline(note, nextActionName(policy), policy);
  const hasColon = /[:：][*_]*$/.test(first);
  if (!hasColon && !/\b(?:these|the following)\b/i.test(first)) return first;
  const text = sectionText(note, nextActionName(policy), policy);
  const following = text
    .slice(text.indexOf(first) + first.length)
    .slice(0, 4 * MAX_HEADLINE_BYTES)
    .split("\n")
    .slice(1);
  const opensList = /^\s*(?:```|~~~|[-+*] |\d+[.)] )/;
  if (!hasColon && (opensList.test(text) || !opensList.test(following.join("\n")))) return first;
  const steps = following.map((line) => line.trim().replace(/^(?:[-+*]|\d+[.)]) +(?:\[ \] +)?/, ""));
  return `${first} ${steps.filter((step) => !/^(?:```|~~~|$)/.test(step)).join("; ")}`.trim();
}

/** A record's own file, which the board names rather than the vault's copy. */
function fileIn(worktrees: readonly Worktree[], { id, header }: StoredRecord): string | undefined {
  const { store } = worktrees.find(({ root }) => root === header.worktree) ?? {};
  return store && [store.handovers, store.closings].map((folder) => join(folder, `${id}.md`)).find(existsSync);
}

function byRank(left: BoardRow, right: BoardRow): number {
  return (
    Number(right.status === "open") - Number(left.status === "open") ||
    compareText(right.updated_at ?? "", left.updated_at ?? "") ||
    compareText(left.branch, right.branch)
  );
}

/** Of several worktrees with one branch, the one that wrote the note. */
function outIn({ worktrees, entry }: Work): Worktree | undefined {
  return worktrees.find(({ root }) => root === entry?.filing.worktree) ?? worktrees[0];
}

function missingAmong(survey: Survey, noted: Map<Work, NotedWork>, behind: Map<Work, number>): Map<Work, string[]> {
  const { checkout, world } = survey;
  // Halfway through a rebase or a bisection the files are neither as they were nor as they will be.
  const isAtRest = (worktree: Worktree | undefined): boolean => !worktree || worktree.state === "checked_out";
  const judged = [...noted].filter(([work]) => work.status === "open" && isAtRest(outIn(work)));
  const missingFilesOf = missingFilesFinder(
    checkout,
    judged.map(([, each]) => each),
  );
  const missing = new Map<Work, string[]>();
  for (const [work, each] of judged) {
    try {
      const files = missingFilesOf(each).filter((path) => !behind.get(work) || each.tree.changed_files.includes(path));
      if (files.length > 0 && !hasGoneAlong(survey, work)) missing.set(work, files);
    } catch (error) {
      world.warn(`cannot tell whether the work on ${work.branch} is there: ${errorMessage(error)}`);
    }
  }
  return missing;
}

/** Its worktree has switched to a new branch, and taken the work there. */
function hasGoneAlong({ worktrees, threadsIn }: Survey, work: Work): boolean {
  const writer = worktrees.find(({ root }) => root === work.entry?.filing.worktree);
  return !outIn(work) && writer !== undefined && threadsIn(writer).includes(work.thread?.id ?? "");
}

function whereabouts(
  { store, worktrees }: Survey,
  work: Work,
  record: StoredRecord | undefined,
): Pick<BoardRow, "worktree" | "worktree_state"> {
  const worktree = outIn(work);
  if (worktree) return { worktree: worktree.root, worktree_state: worktree.state };
  if (record?.origin !== "written") return { worktree: record?.header.worktree ?? "", worktree_state: "elsewhere" };
  const places = [record.header.worktree, worktreeOf(store, record.header.repository_id, record.header.worktree)];
  // A worktree that was moved has taken its copy of the record along.
  const writer = worktrees.find(
    ({ root, store: { handovers } }) => places.includes(root) || existsSync(join(handovers, `${record.id}.md`)),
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
