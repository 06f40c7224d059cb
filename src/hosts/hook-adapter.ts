import type { HookEvent } from "../base/conversation";
import type { JsonObject } from "../base/text";
import type { Environment } from "../base/world";
import type { HostEvent, TranscriptTail } from "./event";

/** How one host is recognised, started, listened to and answered. */
export interface HookAdapter {
  /** The names that its command line may have on PATH. */
  programs: readonly string[];
  /** What it sets for the commands that its agent runs. */
  markers: readonly string[];
  /** The variable that gives those commands their conversation's id. */
  conversationVariable?: string;
  /** What a request to our MCP server says of who makes it. `env` is the server's. */
  readMcpRequest?: (meta: JsonObject, env: Environment) => { conversation?: string; callId?: string };
  /** Set by a host that also runs other hosts' hook files: whether it is the one that runs this hook. */
  isBorrowingHook?: (payload: JsonObject, env: Environment) => boolean;
  /** Set by a host whose hook file others run: whether it runs this hook itself, for certain. */
  isRunningOwnHook?: (payload: JsonObject, env: Environment) => boolean;
  /** The adapter for this hook, where the host has a second form that speaks otherwise. */
  variant?: (payload: JsonObject, env: Environment) => HookAdapter | undefined;
  /**
   * A sub-agent's tool events carry a conversation id of its own, and nothing names its parent. Such an id has had no
   * start and no prompt, so its events belong to the host's conversation that is in a turn.
   */
  hasUnlinkedSubagents?: boolean;

  /** The arguments that open a chat with this first prompt. `own` are the user's arguments. */
  chatArguments: (prompt: string, own: readonly string[]) => string[];

  /** `verb` counts only where the payload does not name its event. */
  read: (payload: JsonObject, verb: HookEvent, env: Environment) => HostEvent;
  /** Bounded, and empty for a file that is missing or in an unknown format. */
  readTranscriptTail?: (path: string, contextWindow?: number) => TranscriptTail;
  isUnattended?: (payload: JsonObject, env: Environment) => boolean;

  /** The text to hand to the host, and the bytes that it comes to in the request to the model. */
  encode?: (briefing: string) => { text: string; bytes: number };
  /** The output that puts text before the model, at a start, a prompt or a tool call. */
  inject: (text: string, event: HostEvent) => object;
  /** The output that gives the agent one more turn; absent where a hook cannot. */
  remind?: (text: string) => object;
  /** The output that keeps a prompt from the model, and shows the user why. */
  blockPrompt?: (reason: string) => object;
  /** The lines of JSON that show the user a line that the model does not get, and then give `answer`. */
  tellUser?: (line: string, answer?: object) => object[];
  /** What a hook injected is not part of the conversation that it stores. */
  losesBriefingOnResume?: boolean;
  /** It may run the same hook from each file that has it, if only when their commands differ. */
  mayRepeat: boolean;
}
