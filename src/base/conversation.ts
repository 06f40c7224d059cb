import type { Host } from "./hosts";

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
  /** When the conversation began, where a hook saw that. */
  beganAt?: number;
  /** The id of the record that its briefing led with. */
  briefedOn?: string;
}
