import type { HookEvent } from "../base/hosts";
import type { JsonObject } from "../base/json";
import type { Environment } from "../base/world";

/** What a host's payload says, in the same words for all hosts. */
export interface NeutralEvent {
  sessionId: string | undefined;
  cwd: string | undefined;
  /** At a start: `startup`, `resume`, `clear`, `compact` or another word of the host's. */
  source?: string;
  message?: string;
  /** A stop hook asked for the turn that ends. */
  isForced?: boolean;
  /** The user broke the turn off, or it failed. */
  isAborted?: boolean;
}

/** How one host's hooks are spoken to and answered. */
export interface HookAdapter {
  /** The text to hand to the host, and the bytes that it comes to in the request to the model. */
  encode?: (briefing: string) => { text: string; bytes: number };
  read: (payload: JsonObject) => NeutralEvent;
  /** The output that puts text before the model. */
  inject: (text: string, event: HookEvent) => object;
  /** The output that gives the agent one more turn; absent where a hook cannot. */
  remind?: (text: string) => object;
  isUnattended?: (payload: JsonObject, env: Environment) => boolean;
  /** The sources of a start whose output it drops. */
  unheardSources?: readonly string[];
  /** It may run the same hook from each file that has it, if only when their commands differ. */
  mayRepeat: boolean;
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** The payload that Claude Code defined and others follow. */
export function readCommonPayload(payload: JsonObject): NeutralEvent {
  return {
    sessionId: textOf(payload.session_id),
    cwd: textOf(payload.cwd),
    source: textOf(payload.source),
    message: textOf(payload.last_assistant_message),
    isForced: typeof payload.stop_hook_active === "boolean" ? payload.stop_hook_active : undefined,
  };
}

export function additionalContext(hookEventName: string, text: string): object {
  return { hookSpecificOutput: { hookEventName, additionalContext: text } };
}

export function blockStop(reason: string): object {
  return { decision: "block", reason };
}
