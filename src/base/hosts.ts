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
