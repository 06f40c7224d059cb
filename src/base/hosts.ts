import type { Environment } from "./world";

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

/** What each host sets for the commands that its agent runs. */
const MARKERS: Record<Host, string[]> = {
  claude: ["CLAUDECODE"],
  codex: ["CODEX_THREAD_ID"],
  gemini: ["GEMINI_CLI", "GEMINI_SESSION_ID"],
  copilot: ["COPILOT_CLI"],
  opencode: ["OPENCODE"],
  cursor: ["CURSOR_AGENT"],
};

/** Undefined also when one host was started from another: the variables do not tell which is the inner one. */
export function hostOfEnvironment(env: Environment): Host | undefined {
  const marked = HOSTS.filter((host) => MARKERS[host].some((name) => env[name]));
  return marked.length === 1 ? marked[0] : undefined;
}

export function isHost(name: unknown): name is Host {
  return HOSTS.includes(name as Host);
}
