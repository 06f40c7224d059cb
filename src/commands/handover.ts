import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { WrittenHandover } from "../base/results";
import { counted, firstNames, shorten } from "../base/text";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import { fileList } from "../briefing/facts";
import type { Capture } from "../code/capture";
import { nameLeftOut } from "../code/snapshot";
import { isUpstreamGone } from "../git/branches";
import { branchBeingBisected } from "../git/checkout";
import { goesWithAWorktree } from "../git/worktrees";
import { carryOn } from "../note/lasting";
import { blankNote } from "../note/validate";
import { maskLikelySecrets, warnOfSecretIn, warnOfSecrets } from "../secrets/likely";
import { loadPolicy, readKeeps, type Keeps } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { HANDED_OVER, readActiveTask } from "../store/task";
import { openWorkspace } from "../store/workspace";
import { tidyAfterWrite, writeToStore } from "../store/writing";
import { syncInBackground } from "../sync/triggers";
import { withEditedNote } from "../system/desktop";
import { runVerification } from "../system/programs";
import { atOwnThread, identifyCaller } from "../work/caller";
import { threadsToCompare, threadToJoin, type Joined } from "../work/choose";
import { lookAtWorktree, sweepIfDue } from "../work/look";
import { nameOf, noteOf, objectiveKey, objectiveOf, serve } from "../work/notes";
import { findOwnThread, findRecord, readWork, readWorkAsStored, upgradeIfDue } from "../work/read";
import { findParallel } from "../work/report";
import { filesOf, shortId, type RecordStep, type Thread } from "../work/thread";
import { readView, type View } from "../work/view";
import { appendRecord, waitOutBranchStart } from "../work/write";
import type { Invocation, Outcome } from "./command";
import { validNote, withNote } from "./note-input";

export interface WriteOptions {
  note: Uint8Array | string;
  /** The ID of any step of the thread to join. */
  thread?: string;
  /** Begin a new one. */
  newThread?: boolean;
  /** The note is that of this record, which is in the wrong thread and ceases to count there. */
  refile?: RecordStep;
  /** End the active task. */
  close?: boolean;
  /** Leave the active task out. */
  noTask?: boolean;
  /** A shell command whose result goes in the header. */
  verify?: string;
  /** By default, whoever the environment names. */
  caller?: Caller;
}

/** Each costs the reading of a note. */
const MAX_COMPARED = 100;
const MAX_NAMED = 10;

export async function writeHandover(world: World, options: WriteOptions): Promise<WrittenHandover> {
  if (options.close && options.noTask) {
    throw new Failure("usage", "a note cannot both close the task and leave it out", { hint: "choose one of the two" });
  }
  if (options.newThread && options.thread !== undefined) {
    throw new Failure("usage", "a note cannot both begin a thread and join one", { hint: "choose one of the two" });
  }
  const before = openWorkspace(options.newThread ? world : atOwnThread(world, options.caller));
  const { note, policy } = await validNote(before, options.note);
  await upgradeIfDue(before);
  // Before a long check is run for nothing, and before a store is made.
  if (options.thread !== undefined) findOwnThread(readWorkAsStored(before), options.thread);
  const verification = options.verify === undefined ? undefined : runVerification(world, options.verify);
  // The command may have committed, or switched branch.
  const workspace = verification ? openWorkspace(before.world) : before;
  const caller = identifyCaller(workspace, options.caller);
  const keeps = await readKeeps(workspace);
  await waitOutBranchStart(workspace);
  const { now } = lookAtWorktree(workspace, keeps);
  warnOfUncertainty(world, now, keeps);

  const { written, task, view, joined } = await writeToStore(workspace.store, () => {
    const task = options.noTask ? undefined : readActiveTask(workspace.store);
    const view = readView(readWorkAsStored(workspace, { role: "writer", caller }), caller, policy, { now });
    const joined = chooseThread(view, note, options);
    const { thread } = joined;
    const newest = thread?.notes.at(-1);
    const { refile } = options;
    const facts = {
      ...now.tree(),
      ...verification,
      joins: thread && newest && findParallel(view, thread, newest)?.id,
      upstream: isUpstreamGone(view.checkout) ? "gone" : undefined,
      // It takes along the turns that the record did, whoever files it again.
      ...(refile && { replaces: refile.id, conversation: refile.conversation, agent: refile.agent }),
    };
    const outcome = options.close ? HANDED_OVER : undefined;
    return {
      written: appendRecord(view, { note, thread, branch: view.branch, facts, snapshot: now.id, task, outcome }),
      task,
      view,
      joined,
    };
  });
  tidyAfterWrite(workspace.store, view.catalog);
  await sweepIfDue(workspace, keeps);
  syncInBackground(workspace);

  const id = suffixOfId(written.id);
  for (const warning of [...joinWarnings(view, joined, id), ...droppedWarnings(view, joined.thread, note, id)])
    world.warn(warning);
  if (options.close && !task) world.warn("there is no active task to close; the note is stored");
  warnOfSecrets(world, note, id);
  warnOfSecretIn(world, "the --verify command", options.verify);
  if (goesWithAWorktree(workspace.store.commonDir)) {
    world.warn(
      "the note would not survive the removal of the worktree around this submodule; `majordomus export` keeps a copy",
    );
  }
  return { ...written, closed: options.close === true && task !== undefined, task_id: task?.id ?? null };
}

/** What git cannot tell is a warning, and costs no note. */
function warnOfUncertainty(world: World, { failure, snapshot, id }: Capture, keeps: Keeps): void {
  if (failure)
    world.warn(`git could not tell which files are uncommitted, so none is listed or kept (${failure.message})`);
  const untold = snapshot.files.flatMap(({ path, isUntold }) => (isUntold ? path : []));
  if (untold.length > 0) {
    world.warn(
      `without running a filter git could not tell whether these changed, so they count as uncommitted: ${firstNames(untold, 5)}`,
    );
  }
  const leftOut = keeps.code && id !== undefined ? nameLeftOut(snapshot) : undefined;
  if (leftOut !== undefined) world.warn(`the snapshot leaves out ${leftOut}`);
}

function chooseThread(view: View, note: string, options: WriteOptions): Joined {
  const { checkout, policy, jj, ofBranch } = view;
  if (options.newThread) return { thread: undefined };
  if (options.thread !== undefined) return { thread: findOwnThread(view, options.thread) };
  // As on a stacked branch, a note on a later jj change does not take an earlier change's thread by default.
  const distanceOf = (change: string | undefined): number => jj?.distanceOf(change ?? jj.current()) ?? 0;
  const noted = ofBranch.flatMap(({ notes }) => notes.slice(-1));
  const isStacked =
    noted.length > 0 && noted.every(({ entry }) => distanceOf(entry.header.change) > distanceOf(undefined));
  // A bisection ends on its branch again, which must still have its thread then.
  const isBisecting = view.branch === DETACHED && branchBeingBisected(checkout.gitDir) !== undefined;
  const narrowed = { ...view, here: isBisecting ? ofBranch : view.here, ofBranch: isStacked ? [] : ofBranch };
  const candidates = threadsToCompare(narrowed).slice(0, MAX_COMPARED);
  const key = candidates.length > 0 ? objectiveKey(note, policy) : "";
  const isAlike = ({ notes }: Thread): boolean =>
    notes.slice(-1).some((last) => objectiveKey(noteOf(view, last), policy) === key);
  return threadToJoin(narrowed, key === "" ? undefined : candidates.find(isAlike));
}

/** What the writer should know of a choice that it did not make, with the command that undoes it. */
function joinWarnings(view: View, { thread, isReplacing, passedOver = [] }: Joined, id: string): string[] {
  const named = (each: Thread): string => {
    const name = nameOf(view, each, view.policy, false);
    return `${name === "" ? `the changes to ${fileList(filesOf(each.turns), 3)}` : JSON.stringify(name)} (${shortId(each.newest)})`;
  };
  const [first, ...more] = passedOver;
  const last = thread?.notes.at(-1);
  if (thread?.closing) return [`${named(thread)} was finished; this note opens it again`];
  if (thread && last && isReplacing && objectiveOf(noteOf(view, last), view.policy) !== "") {
    return [
      `this note replaces the Objective ${named(thread)}; if that is other work and still open, run: majordomus handover --refile ${id} --new`,
    ];
  }
  if (!first) return [];
  const others = more.length > 0 ? ` and ${more.length} more` : "";
  return [
    `this note begins a new thread beside ${named(first)}${others}; if it continues that one, run: majordomus handover --refile ${id} --thread ${shortId(first.newest)}`,
  ];
}

/** Only the note before can have had an unticked item that this one drops. */
function droppedWarnings(view: View, thread: Thread | undefined, note: string, id: string): string[] {
  const last = thread?.notes.at(-1);
  const earlier = last ? noteOf(view, last) : "";
  if (!earlier.includes("[ ]")) return [];
  const both = [
    { id: "", note: earlier },
    { id, note },
  ];
  const dropped = carryOn(both, view.policy, maskLikelySecrets).filter((item) => item.unticked && !item.inNewest);
  if (dropped.length === 0) return [];
  const named = dropped
    .slice(0, MAX_NAMED)
    .map(({ text }) => JSON.stringify(shorten(text.split("\n", 1)[0] ?? "", 120)));
  const more = dropped.length > MAX_NAMED ? ` and more, which \`majordomus log --thread ${id}\` lists` : "";
  return [
    `this note leaves out ${counted(dropped.length, "unticked item")}, carried on until a note ticks or strikes each: ${named.join(", ")}${more}`,
  ];
}

/** The note of a record that is to be filed again. */
async function noteToRefile(
  { world, flags }: Invocation,
  reference: string,
): Promise<{ record: RecordStep; note: string }> {
  if (!flags.has("new") && !flags.has("thread")) {
    throw new Failure("usage", "--refile needs the thread that the note belongs in", {
      hint: "add --thread ID, or --new",
    });
  }
  const work = await readWork(openWorkspace(atOwnThread(world)));
  const record = findRecord(work, reference);
  if (record.kind === "note" && record.teammate === undefined) return { record, note: serve(work, record).note };
  throw new Failure("usage", `${reference} is not a note of yours`, {
    hint: "`majordomus handover --list` lists the records",
  });
}

export async function run(invocation: Invocation): Promise<Outcome> {
  const { world, flags } = invocation;
  const reference = flags.text("refile");
  const refiled = reference === undefined ? undefined : await noteToRefile(invocation, reference);
  const store = (note: Buffer | string): Promise<WrittenHandover> =>
    writeHandover(world, {
      note,
      refile: refiled?.record,
      thread: flags.text("thread"),
      newThread: flags.has("new"),
      close: flags.has("close"),
      noTask: flags.has("no-task"),
      verify: flags.text("verify"),
    });
  const written = await (refiled
    ? store(refiled.note)
    : flags.has("edit")
      ? withEditedNote(world, blankNote(await loadPolicy(openWorkspace(world).store)), store)
      : withNote(invocation, store));
  return {
    json: written,
    text: `${written.path}\n`,
    remarks: written.closed ? [`ended task ${written.task_id ?? ""} as handed over`] : [],
    isCommitted: true,
  };
}
