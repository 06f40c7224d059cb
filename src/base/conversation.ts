export const HOSTS = ["claude", "codex", "gemini", "copilot", "opencode", "cursor"] as const;
export type Host = (typeof HOSTS)[number];

/** A conversation begins, the user sends a prompt, a tool is called, a turn ends, the context is compacted. */
export const HOOK_EVENTS = ["start", "prompt", "tool", "stop", "compact"] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

export const HOST_TITLES: Record<Host, string> = {
  claude: "Claude Code",
  codex: "Codex",
  gemini: "Gemini CLI",
  copilot: "Copilot CLI",
  opencode: "OpenCode",
  cursor: "Cursor",
};

export function isHost(name: unknown): name is Host {
  return HOSTS.includes(name as Host);
}

/** One chat with an agent. Its sub-agents belong to it. */
export interface Conversation {
  host: Host;
  /** The host's own. */
  id: string;
}

/** How a record's header, and every comparison, names a conversation. */
export function conversationKey({ host, id }: Conversation): string {
  return `${host}:${id.slice(0, 128)}`;
}

/** Who runs a command. A person or a script has none of these. */
export interface Caller {
  host?: Host;
  conversation?: Conversation;
  /** The host gave no id, and several of its conversations are in a turn here. */
  isOneOfSeveral?: boolean;
}

/** How a turn ended. `failed` is any other error. */
export type TurnEnding = "done" | "interrupted" | "limit" | "failed";

/** Undefined for a person or a script. */
export function callerKey({ conversation }: Caller): string | undefined {
  return conversation && conversationKey(conversation);
}

// A transcript: what was said in one conversation, in the same words for every host.
// Its text is untrusted, unmasked and of any length.

/** Something that the user typed or chose. Never what a host, an editor or we generated. */
export interface Prompt {
  /** `queued` in mid-turn, the `answer` to a question tool, or a `remark` on refusing or allowing a tool call. */
  kind: "prompt" | "queued" | "answer" | "remark";
  text: string;
  /** The question that it answers, with its options; or what became of the call, as "refused Bash: npm run migrate". */
  about?: string;
}

export interface ShellCommand {
  command: string;
  hasFailed: boolean;
  /** Of a turn's last, if it failed: both ends of what it printed, and its error lines. Old turns lack it. */
  output?: string;
}

/** One turn's words, and what its tool calls named. */
export interface TurnWords {
  /** Milliseconds since the epoch, of its first and its last entry. */
  at: number;
  endedAt: number;
  /** In order. None when the host began the turn by itself. */
  prompts: Prompt[];
  /** The last text that the agent wrote in it. */
  reply?: string;
  /** What its sub-agents reported. */
  results: string[];
  /** A plan that the user approved in it. */
  plan?: string;
  /** The absolute paths that its tool calls, and its sub-agents', edited. */
  edited: string[];
  /** The absolute folders in which it stood. */
  folders: string[];
  /** Its last five, and its sub-agents' only if it has none of its own. */
  commands: ShellCommand[];
  /** The ID that its last `majordomus continue` was given, or printed. */
  continued?: string;
  /** Undefined when no end is known: it is running, or its host was killed. */
  ending?: TurnEnding;
}

export interface Todo {
  text: string;
  isDone: boolean;
}

export interface Transcript extends Conversation {
  /** Oldest first, without what was rewound. */
  turns: TurnWords[];
  /** The list as it stood at the end. */
  todos: Todo[];
  /** A script held it, as with `claude -p`, and not a person. */
  isScripted: boolean;
  /** The git branch that the host last noted, if it notes any. */
  branch?: string;
  /** When the usage limit resets, if that ended its last turn and the host said. */
  limitResetsAt?: number;
}
