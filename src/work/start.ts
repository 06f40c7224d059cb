// Which work a start names.
import { basename, relative } from "node:path";
import type { Briefing } from "../base/results";
import { DAY } from "../base/time";
import type { World } from "../base/world";
import type { Policy } from "../policy/policy";
import { keepsOf, policyOf } from "../store/policy-file";
import { readActiveTask, type Task } from "../store/task";
import { openWorkspace } from "../store/workspace";
import { inEachBelow } from "./caller";
import { isOnlyCallers, lastEnded, openThreads, recordOfThread } from "./choose";
import { nameOf } from "./notes";
import { readWork } from "./read";
import { findParallel, lossHere, reportOnNote, type NoteReport } from "./report";
import { summarise, whereaboutsOf, type MissingWork, type Summary } from "./summary";
import { hasNoteOrChange, isCutOff, isOpen, type Thread } from "./thread";
import { readWholeView, type View } from "./view";

export interface StartFacts {
  now: number;
  policy: Policy;
  note: NoteReport | undefined;
  /** The newest of the other open threads, cut-off ones first. */
  others: Summary[];
  /** How many open threads have no line. */
  more: number;
  teammates: Summary[];
  /** The branch's last thread that is not open, and the one before if its work is missing. */
  ended: Summary[];
  /** The id of a note that the `done` of that thread, on another machine, never saw. */
  parallel?: string;
  /** For `--json`: the note's, or else the last record's. */
  ids: Pick<Briefing, "id" | "thread">;
  task: Task | undefined;
}

const MAX_LINES = 3;

/** `lead` comes first, with its note. `given`, a chat's own thread after a compaction, gets no line. */
export function readStart(view: View, lead?: Thread, given?: Thread): StartFacts {
  const { world, catalog, store, ofBranch, checkout } = view;
  const isOther = (thread: Thread): boolean =>
    thread !== lead && thread !== given && !(isOnlyCallers(view, thread) && thread === view.own.at(-1));
  const noted = lead?.notes.length && !lead.teammate ? lead : undefined;
  const open = openThreads(view).filter(isOther);
  const others = [...new Set([...(lead && !noted ? [lead] : []), ...open.filter(isCutOff), ...open])];
  const teammates = ofBranch.filter((thread) => thread.teammate && isOpen(thread) && isOther(thread));
  const ended = ofBranch.filter(
    (thread) => !thread.teammate && !isOpen(thread) && isOther(thread) && thread.notes.length + thread.turns.length > 0,
  );
  const [last, lastWork] = [lastEnded(ended), lastEnded(ended.filter(hasNoteOrChange))];

  const line = (thread: Thread): Summary => {
    const isHere = view.branch === checkout.branch && view.here.includes(thread);
    const loss = isHere && !thread.teammate && !thread.isEarlier ? lossHere(view, thread) : undefined;
    return summariseUnasked(view, thread, loss);
  };
  const lineIfNews = (thread: Thread | undefined): Summary[] =>
    thread && (thread.notes.length > 0 || world.now() - thread.newest.at < DAY) ? [line(thread)] : [];
  const [record] = [lead, last].flatMap((thread) => (thread && !thread.teammate && recordOfThread(thread)) || []);
  const note = noted && reportOnNote(view, noted);
  const task = readActiveTask(store);
  return {
    now: world.now(),
    policy: policyOf(view),
    note,
    others: others.slice(0, MAX_LINES).map(line),
    more: others.slice(MAX_LINES).length + teammates.slice(MAX_LINES).length,
    teammates: teammates.slice(0, MAX_LINES).map(line),
    // A chat that only talked must not hide the way back to work that was discarded.
    ended: [...lineIfNews(last), ...lineIfNews(lastWork === last ? undefined : lastWork).filter(({ loss }) => loss)],
    parallel: !noted && last?.closing ? findParallel(view, last, last.closing)?.id : undefined,
    ids: { id: note?.handover.id ?? record?.id ?? null, thread: lead?.id ?? (record && last?.id) ?? null },
    // A task that came with a clone is not the user's.
    task: task && catalog.isCommitted(basename(store.task)) ? undefined : task,
  };
}

/**
 * The open work of each repository in a folder that holds several: newest first, each with its worktree from where the
 * reader stands. `unasked`: a hook reads, so hooks must be on.
 */
export async function openThreadsBelow(world: World, unasked?: "unasked"): Promise<(Summary & { folder: string })[]> {
  const found = await inEachBelow(world, async (there) => {
    const workspace = openWorkspace(there);
    if (unasked && !keepsOf(workspace).hooks) return [];
    const view = readWholeView(await readWork(workspace));
    const open = view.threads.filter((thread) => isOpen(thread) && thread.teammate === undefined);
    return open.map((thread) => ({
      ...summariseUnasked(view, thread),
      folder: relative(world.cwd, whereaboutsOf(view, thread)?.worktree ?? there.cwd),
    }));
  });
  return found.flatMap(({ result }) => result).sort((left, right) => right.at - left.at);
}

/** Nobody's words are quoted unasked, but for the name of a thread that was cut off. */
function summariseUnasked(view: View, thread: Thread, loss?: MissingWork): Summary {
  return summarise(view, thread, nameOf(view, thread, isOpen(thread) && isCutOff(thread)), loss);
}
