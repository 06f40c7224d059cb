import { DETACHED } from "../../base/tree-state";
import { branchBeingBisected } from "../../git/checkout";
import type { Policy } from "../../policy/policy";
import { suffixOfId } from "../../store/record";
import { threadsHere, threadToJoin, type Joined } from "../../threads/choose";
import type { Thread } from "../../threads/group";
import { worksBeside } from "../caller";
import { findThread, shortId } from "./find";
import { noteOf, type Gathered } from "./gather";
import { nameThread, objectiveOf, sameObjectiveTest } from "./objective";
import type { Here } from "./situation";

export interface JoinOptions {
  /** The ID of any record of the thread to join. */
  thread?: string;
  /** Begin a new one. */
  newThread?: boolean;
}

export function chooseJoined(
  gathered: Gathered,
  here: Here,
  note: string,
  policy: Policy,
  options: JoinOptions,
): Joined {
  if (options.newThread) return { thread: undefined };
  if (options.thread !== undefined) return { thread: findThread(gathered, options.thread) };
  let isSame: ((other: string) => boolean) | undefined;
  // A bisection ends on its branch again, which must still have its thread then.
  const isBisecting = here.branch === DETACHED && branchBeingBisected(gathered.checkout.gitDir) !== undefined;
  // As on a stacked branch, a note on a later jj change does not take an earlier change's thread by default.
  const change = gathered.jj()?.current();
  const distanceOf = (id: string | undefined): number => gathered.jj()?.distanceOf(id ?? change ?? "") ?? 0;
  const isStacked =
    here.ofBranch.length > 0 &&
    here.ofBranch.every(({ newest }) => distanceOf(newest.filing.change) > distanceOf(change));
  const situation = isStacked ? { ...here, ofBranch: [], followed: () => threadsHere(here) } : here;
  return threadToJoin(
    isBisecting ? { ...here, followed: () => [] } : situation,
    ({ newest }) => (isSame ??= sameObjectiveTest(note, policy))(noteOf(gathered, newest)),
    ({ newest }) => worksBeside(gathered, here.caller, newest.filing.conversation),
  );
}

/** What the writer should know of a choice that it did not make, with the commands that undo it. */
export function joinWarnings(
  gathered: Gathered,
  { thread, isReplacing, passedOver = [] }: Joined,
  id: string,
  policy: Policy,
): string[] {
  const named = (each: Thread): string =>
    `${JSON.stringify(nameThread(gathered, each, policy).objective)} (${shortId(each)})`;
  const again = (record: string, flags: string): string =>
    `majordomus show ${record} --note | majordomus handover ${flags}`;
  const [first, ...more] = passedOver;
  if (thread?.closing) return [`${named(thread)} was finished; this note opens it again`];
  if (thread && isReplacing && objectiveOf(noteOf(gathered, thread.newest), policy) !== "") {
    const repair = `${again(shortId(thread), `--thread ${shortId(thread)}`)} && ${again(suffixOfId(id), "--new")}`;
    return [`this note replaces the Objective ${named(thread)}; if that is other work and still open, run: ${repair}`];
  }
  if (!first) return [];
  const repair = `majordomus done --thread ${suffixOfId(id)} && ${again(suffixOfId(id), `--thread ${shortId(first)}`)}`;
  const others = more.length > 0 ? ` and ${more.length} more` : "";
  return [`this note begins a new thread beside ${named(first)}${others}; if it continues that one, run: ${repair}`];
}
