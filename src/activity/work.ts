import type { Conversation, TurnEnding } from "../base/conversation";
import type { Todo } from "../base/transcript";
import type { Moment } from "./journal";

export interface WorkFile {
  path: string;
  change: string;
  /** Where a renamed file went. */
  to: string | null;
  /** Someone else may have changed it. */
  isUnsure: boolean;
}

/** What was asked and said, as far as it was kept. */
export interface Words {
  /** Oldest first. The first is the request, which may have been given to an earlier conversation. */
  prompts: string[];
  plan?: string;
  todos: Todo[];
  summary?: string;
  message?: string;
  /** The user has said more since that message. */
  isMessageEarlier?: boolean;
}

/** What a conversation changed after its last note. */
export interface UnrecordedWork extends Words {
  /** Names it to `continue`. */
  id: string;
  conversation: Conversation;
  /** The keys of its conversation, and then of those that it took over from. */
  conversations: string[];
  branch: string;
  /** Undefined when its worktree is gone. */
  root: string | undefined;
  seen: Moment;
  /** Undefined when its last turn was not seen to end. */
  ending: TurnEnding | undefined;
  /**
   * All but `open` get one line. `committed`: its last turn ended normally, and all is committed. `gone`: its changes
   * are no longer there. `unbegun`: it met a usage limit before it changed anything.
   */
  status: "open" | "committed" | "gone" | "unbegun";
  /** The branch has a record, which the changes came after. */
  hasRecord: boolean;
  files: WorkFile[];
}
