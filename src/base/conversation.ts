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
