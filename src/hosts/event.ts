// What a host's hook says, in the same words for all hosts. Text is as the host gave it: unmasked, and of any length.
import type { TurnEnding } from "../base/conversation";

/** Each from 0 to 1, where the host tells. */
export interface Usage {
  /** Of the size at which the host compacts. */
  context?: number;
  limit?: number;
}

export type HostHappening =
  | { kind: "start"; source: "startup" | "resume" | "clear" | "compact" }
  /** A turn begins. `text` is only ever the user's own words. `isAutomatic`: the host goes on after a usage limit. */
  | { kind: "prompt"; text?: string; isAutomatic?: boolean }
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
    }
  | {
      kind: "stop";
      why: TurnEnding;
      message?: string;
      /** A stop hook asked for this turn; undefined when the host does not say. */
      isForced?: boolean;
    }
  /** What the agent said, from a host whose stop does not tell. */
  | { kind: "message"; text: string }
  /** A sub-agent has ended. */
  | { kind: "subagent" }
  /** `losesBriefing`: no start follows, so the next hook that can must brief again. */
  | { kind: "compact"; losesBriefing?: boolean }
  /** The host closed the conversation. Only a hint: it may come twice, or never. */
  | { kind: "end" }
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
  compaction?: { clock: number };
  /** From a host whose payload tells. */
  usage?: Usage;
  /** The tokens at which the host compacts, where its transcript does not tell. For `readTranscriptTail`. */
  contextWindow?: number;
};

/** What only a transcript tells, read from its end. */
export interface TranscriptTail {
  usage?: Usage;
  /** Of the last turn. Undefined while that runs, also when the host is trying a request again. */
  ending?: TurnEnding;
  /** With the ending `limit`, if the host said: milliseconds since the epoch. */
  limitResetsAt?: number;
  message?: string;
  isPlanMode?: boolean;
}
