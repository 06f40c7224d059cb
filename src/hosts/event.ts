// What a host's hook says, in the same words for all hosts. Text is as the host gave it: unmasked, and of any length.
import type { TurnEnding } from "../base/conversation";

export interface Todo {
  text: string;
  isDone: boolean;
}

/** Each from 0 to 1, where the host tells. */
export interface Usage {
  context?: number;
  limit?: number;
}

export type HostHappening =
  | { kind: "start"; source: "startup" | "resume" | "clear" | "compact" }
  /** A turn begins. `text` is only ever the user's own words. */
  | { kind: "prompt"; text?: string }
  /** One of our MCP tools is about to be called. The server will be told the same `id`. */
  | { kind: "call"; id: string }
  | {
      kind: "tool";
      /** The files that it names as edited: absolute, or from `cwd`. */
      edited: string[];
      /** A shell call may have changed files without naming any. */
      isShell?: boolean;
      /** What a shell or MCP call printed, which may name a record. */
      output?: string;
      /** A plan that the user approved. */
      plan?: string;
      /** The whole to-do list. */
      todos?: Todo[];
      /** One item, from a host that sends only changes. Without `text` it keeps the one that it had. */
      todo?: Partial<Todo> & { id: string };
    }
  | {
      kind: "stop";
      why: TurnEnding;
      message?: string;
      /** A stop hook asked for this turn; undefined when the host does not say. */
      isForced?: boolean;
      /** Sub-agents work on in the background. */
      hasBackgroundWork?: boolean;
    }
  /** What the agent said, from a host whose stop does not tell. */
  | { kind: "message"; text: string }
  | { kind: "subagent"; id: string; isRunning: boolean }
  /** `losesBriefing`: no start follows, so the next hook that can must brief again. */
  | { kind: "compact"; summary?: string; losesBriefing?: boolean }
  /** The host closed the conversation. Only a hint: it may come twice, or never. */
  | { kind: "end" }
  /** Nothing that we keep, such as a sub-agent's prompt. */
  | { kind: "none" };

export type HostEvent = HostHappening & {
  /** The host's id of the conversation. A sub-agent's events carry its parent's. */
  conversation: string | undefined;
  cwd: string | undefined;
  isSubagent?: boolean;
  /** What this hook injects is dropped, or reaches only a sub-agent. */
  isUnheard?: boolean;
  isPlanMode?: boolean;
  /** The path of the host's transcript. */
  transcript?: string;
  /** The last one, from a host that tells only in its transcript. The briefing was lost in it. */
  compaction?: { clock: number; summary: string };
  /** From a host whose payload tells. */
  usage?: Usage;
  /** In tokens, from a host whose transcript does not tell. */
  contextWindow?: number;
};

/** What only a transcript tells, read from its end. */
export interface TranscriptTail {
  usage?: Usage;
  /** The last turn ended so, and no hook said it. */
  ending?: TurnEnding;
  message?: string;
  summary?: string;
  plan?: string;
  isPlanMode?: boolean;
}
