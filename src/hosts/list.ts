import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { HOSTS, isHost, type Caller, type Conversation, type Host } from "../base/conversation";
import { objectAt, shellQuote, textOf, type JsonObject } from "../base/text";
import type { Environment } from "../base/world";
import { withSlashes } from "../system/files";
import { IS_WINDOWS } from "../system/process";
import { findProgram } from "../system/programs";
import { claude } from "./claude/hooks";
import { codex } from "./codex/hooks";
import { copilot, vsCode } from "./copilot/hooks";
import { cursor } from "./cursor/hooks";
import { gemini } from "./gemini/hooks";
import type { HookAdapter } from "./hook-adapter";
import { opencode } from "./opencode/hooks";

export const ADAPTERS: Record<Host, HookAdapter> = { claude, codex, gemini, copilot, opencode, cursor };

/** `named` is the host in whose file the hook stands. Copilot and Cursor also run Claude Code's. */
export function hostRunningHook(named: Host, payload: JsonObject, env: Environment): Host {
  // A host's variables also reach a Claude Code that was started inside it.
  if (named !== "claude" || (payload.session_id && payload.session_id === env.CLAUDE_CODE_SESSION_ID)) return named;
  if (env.COPILOT_CLI || isVsCode(payload, env)) return "copilot";
  return (payload.cursor_version ?? env.CURSOR_VERSION) ? "cursor" : named;
}

export function adapterOfHook(host: Host, payload: JsonObject, env: Environment): HookAdapter {
  return host === "copilot" && isVsCode(payload, env) ? vsCode : ADAPTERS[host];
}

/** Claude Code's payloads have no time, and Copilot CLI marks its environment. */
function isVsCode(payload: JsonObject, env: Environment): boolean {
  const isNamed = textOf(payload.hook_event_name ?? payload.hookEventName) !== undefined;
  return isNamed && typeof payload.timestamp === "string" && !env.COPILOT_CLI;
}

/** The folder that a payload names, whichever its host: Cursor's reader also knows the others' field. */
export function placeOfPayload(payload: JsonObject): string | undefined {
  return cursor.read(payload, "start", {}).cwd;
}

/** Undefined also when one host was started from another: the variables do not tell which is the inner one. */
export function hostOfEnvironment(env: Environment): Host | undefined {
  const marked = HOSTS.filter((host) => ADAPTERS[host].markers.some((name) => env[name]));
  return marked.length === 1 ? marked[0] : undefined;
}

/** For a command in an agent's shell. An MCP server outlives the conversation that its environment names. */
export function conversationOfEnvironment(env: Environment): Conversation | undefined {
  const host = hostOfEnvironment(env);
  const id = host && textOf(env[ADAPTERS[host].conversationVariable ?? ""]);
  return host && id ? { host, id } : undefined;
}

export interface McpCaller extends Caller {
  /** The `id` of the `call` event that a hook was given just before. */
  callId?: string;
}

/** `meta` is the request's `_meta`, and `env` the server's environment. */
export function callerOfMcpRequest(clientName: string | undefined, meta: unknown, env: Environment): McpCaller {
  const words = clientName?.toLowerCase().split(/[^a-z\d]+/);
  const host = words?.find(isHost);
  // Claude Code's server keeps the id that it was started with, which is wrong after `/clear` and `--continue`.
  if (host === "claude") return { host, callId: textOf(objectAt(meta)["claudecode/toolUseId"]) };
  const ids: Partial<Record<Host, unknown>> = {
    codex: objectAt(meta).sessionId,
    copilot: env.COPILOT_AGENT_SESSION_ID,
  };
  const id = host && textOf(ids[host]);
  return { host, conversation: host && id ? { host, id } : undefined };
}

/** What an agent types to run us. A plugin, or a personal set-up, works without `majordomus` on PATH. */
export function commandName(env: Environment): string {
  if (findProgram("majordomus", env) !== undefined) return "majordomus";
  // Claude Code puts a plugin's bin/ on the PATH of its shell, though not on that of its hooks.
  if (env.CLAUDECODE && env.CLAUDE_PLUGIN_ROOT === dirname(__dirname) && !IS_WINDOWS) return "majordomus";
  const node = findProgram("node", env);
  // The Node on PATH may be too old. But PowerShell runs no path in quotes, such as one under Program Files.
  const isPlain = node !== undefined && (IS_WINDOWS || realpathSync(node) === process.execPath);
  // All our bundles lie in one folder.
  const words = [isPlain ? "node" : process.execPath, join(__dirname, "majordomus.js")];
  return words.map((word) => shellQuote(withSlashes(word))).join(" ");
}

/** A hint or a warning, with commands that the shell of the agent who reads it can run. */
export function runnableRemark(line: string, env: Environment): string {
  return hostOfEnvironment(env) ? line.replace(/(?<=^|`|: )majordomus(?= [a-z-])/g, () => commandName(env)) : line;
}
