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
