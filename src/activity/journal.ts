// What the hooks saw of one conversation in one worktree. This is a stored format: see `isJournalEvent`.
import type { Conversation, TurnEnding } from "../base/conversation";
import { isJsonObject } from "../base/json";
import { isObjectId, NO_COMMIT, type Change, type CodeState, type TreeState } from "../base/tree-state";
import type { Todo } from "../base/transcript";

export interface Moment {
  /** Milliseconds since the epoch. */
  at: number;
  /** The same by the machine's clock, which files and git's reflog share, and MAJORDOMUS_NOW does not move. */
  clock: number;
}

/** What changed between two looks at the code. */
export interface Turn extends Moment {
  since: Moment;
  /** No hook saw it begin, or none saw it end: someone else may have made its changes. */
  isLoose?: boolean;
  changes: Change[];
}

/** Which text may be stored. */
export interface Keeps {
  keepsPrompts: boolean;
  keepsText: boolean;
}

/** A tool hook runs no git, so it trusts these while `stamp` is the same. */
export interface Settings extends Keeps {
  isOn: boolean;
  stamp: string;
}

export type Happening =
  | ({ kind: "settings"; transcript?: string } & Settings)
  /** Without `tree`, that is as it was. */
  | ({ kind: "code" } & Omit<CodeState, "tree"> & { tree?: TreeState })
  | ({ kind: "turn" } & Omit<Turn, keyof Moment>)
  /** A turn of the first release, which stored the code on both sides of it. */
  | { kind: "earlier"; since: Moment; from: CodeState; to: CodeState }
  /** `isAtWork`: no prompt will say when a turn begins. */
  | { kind: "start"; source: string; isAtWork?: boolean }
  | { kind: "prompt"; text?: string }
  | { kind: "tool"; paths: string[] }
  | { kind: "call"; id: string; cwd: string }
  | { kind: "message" | "plan" | "summary"; text: string }
  | { kind: "todos"; todos: (Partial<Todo> & { id: string })[]; isWhole?: boolean }
  | { kind: "subagent"; id: string; isRunning: boolean }
  /** Without `why`, the host closed the conversation. */
  | { kind: "stop"; why?: TurnEnding; hasBackgroundWork?: boolean; isAnswer?: boolean }
  | { kind: "compact" | "owed" }
  | { kind: "reminded"; times: number }
  /** `about` is the record that it led with, and `works` the conversations whose unrecorded work it told of. */
  | { kind: "briefed"; about?: string; works: string[] }
  | { kind: "continued"; works: string[] }
  /** One of its tool calls printed that this record was stored. */
  | { kind: "noted"; id: string }
  /** It was asked to hand over because of its usage, or that usage has fallen again. */
  | { kind: "asked" | "relieved"; id: "context" | "limit" };

export type JournalEvent = Moment & Happening;

export interface JournalName extends Conversation {
  /** The worktree's git directory, from the common one: the same after a move, and in a container. */
  worktree: string;
}

export interface Journal extends JournalName {
  /** Where the worktree was when the journal began. */
  root?: string;
  events: JournalEvent[];
}

/** MAJORDOMUS_NOW may stand still. */
export function compareMoments(left: Moment, right: Moment): number {
  return left.at - right.at || left.clock - right.clock;
}

type Test = (value: unknown) => boolean;
const isText: Test = (value) => typeof value === "string";
const isNumber: Test = (value) => typeof value === "number";
const maybe = (test: Test) => (value: unknown) => value === undefined || test(value);
const listOf = (test: Test) => (value: unknown) => Array.isArray(value) && value.every(test);
const shaped = (shape: Record<string, Test>) => (value: unknown) => {
  if (!isJsonObject(value)) return false;
  for (const key in shape) if (!shape[key]?.(value[key])) return false;
  return true;
};
const isMoment = shaped({ at: isNumber, clock: isNumber });
const isTree = shaped({
  // It goes on git's command line.
  head: (head) => typeof head === "string" && (head === NO_COMMIT || isObjectId(head)),
  changed_files: listOf(isText),
  changed_blobs: maybe(listOf(isText)),
});
const isCode = shaped({ branch: isText, tree: isTree });
const [hasId, hasText] = [shaped({ id: isText }), shaped({ text: isText })];
const hasWorks = shaped({ works: listOf(isText) });
const isChange = shaped({ branch: isText, path: isText, then: isText, now: isText });
const SHAPES = new Map<unknown, Test>(
  Object.entries({
    settings: shaped({ stamp: isText, transcript: maybe(isText) }),
    code: shaped({ branch: isText, tree: maybe(isTree), reflogSize: maybe(isNumber) }),
    turn: shaped({ since: isMoment, changes: listOf(isChange) }),
    earlier: shaped({ since: isMoment, from: isCode, to: isCode }),
    prompt: shaped({ text: maybe(isText) }),
    reminded: shaped({ times: isNumber }),
    tool: shaped({ paths: listOf(isText) }),
    todos: shaped({ todos: listOf(shaped({ id: isText, text: maybe(isText) })) }),
    call: shaped({ id: isText, cwd: isText }),
    ...{ subagent: hasId, noted: hasId, asked: hasId, relieved: hasId },
    ...{ message: hasText, plan: hasText, summary: hasText, briefed: hasWorks, continued: hasWorks },
    ...{ start: isMoment, stop: isMoment, compact: isMoment, owed: isMoment },
  } satisfies Record<Happening["kind"], Test>),
);

/** A line that is damaged, or of a kind that a later release added, is passed over. */
export function isJournalEvent(value: unknown): value is JournalEvent {
  return isMoment(value) && SHAPES.get((value as JournalEvent).kind)?.(value) === true;
}
