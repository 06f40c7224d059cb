// The hooks that each host is given. The build makes the plugin's from these too.
import { HOOK_EVENTS, type HookEvent } from "../../base/conversation";
import type { JsonObject } from "../../base/text";
import { kindOfEvent } from "../hook-adapter";
import { claudeLine, cursorLine, eitherShellLine, posixLine, powershellLine, type LineForm } from "./lines";

export interface Hook {
  /** The host's name for the event. */
  name: string;
  verb: HookEvent;
  matcher?: string;
}

export interface HookTable {
  events: string[];
  /** The events that count only for some tools, each with a regular expression of those. */
  matchers: Record<string, string>;
  /** The keys of a handler that hold a command line. */
  lines: Record<string, LineForm>;
  /** One item of an event's list. `call` is the part of the handler that starts us. */
  item: (call: object, hook: Hook) => object;
  /** Keys that the file needs besides its hooks. */
  preamble?: JsonObject;
}

/** In seconds. Generous, because `git status` is slow in a large repository with a cold cache. */
const TIMEOUT = 30;
const CLAUDE_TOOLS = "^(Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|Skill|Agent|Task|Workflow|mcp__.*)$";
const CURSOR_TOOLS = "Shell|Write|Delete|Task|MCP:.*";

export const HOOK_TABLES = {
  claude: {
    events: ["SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "SessionEnd", "PostCompact"],
    // Failed calls count too: a command may change files and then fail.
    matchers: { PreToolUse: "mcp__majordomus__.*", PostToolUse: CLAUDE_TOOLS, PostToolUseFailure: CLAUDE_TOOLS },
    lines: { command: claudeLine },
    item: (call, hook) => group(call, hook, TIMEOUT),
  },
  codex: {
    events: ["SessionStart", "UserPromptSubmit", "Stop", "SubagentStop", "Interrupt", "SessionEnd"],
    matchers: { PostToolUse: "^(Bash|apply_patch|mcp__.*)$" },
    // Codex has the user review each hook, but only its line for their own system.
    lines: { command: posixLine, commandWindows: powershellLine },
    // At each start Codex would warn of a longer timeout for these two.
    item: (call, hook) => group(call, hook, /Interrupt|SessionEnd/.test(hook.name) ? 3 : TIMEOUT),
  },
  gemini: {
    events: ["SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"],
    matchers: {
      AfterTool: "^(write_file|replace|run_shell_command|invoke_agent|mcp_.*|discovered_tool_.*)$",
      // PreCompress also fires before every request, as `auto`. This matcher is compared as plain text.
      PreCompress: "manual",
    },
    lines: { command: eitherShellLine },
    // Gemini alone counts milliseconds.
    item: (call, hook) => group(call, hook, TIMEOUT * 1000),
  },
  copilot: {
    events: ["sessionStart", "userPromptSubmitted", "agentStop", "errorOccurred", "sessionEnd", "preCompact"],
    // Copilot names an MCP tool SERVER-TOOL.
    matchers: { postToolUse: "create|edit|str_replace_editor|apply_patch|(write_)?(bash|powershell)|task|.+-.+" },
    lines: { bash: posixLine, powershell: powershellLine },
    item: (call, { matcher }) => ({ type: "command", matcher, ...call, timeoutSec: TIMEOUT }),
    preamble: { version: 1 },
  },
  cursor: {
    events: [
      "sessionStart",
      "stop",
      "beforeSubmitPrompt",
      "afterFileEdit",
      "afterAgentResponse",
      "preCompact",
      "sessionEnd",
    ],
    matchers: { postToolUse: CURSOR_TOOLS, postToolUseFailure: CURSOR_TOOLS },
    lines: { command: cursorLine },
    item: (call, { matcher }) => ({ ...call, matcher }),
    preamble: { version: 1 },
  },
} satisfies Record<string, HookTable>;

/** The matchers of earlier releases, which `setup` replaces. Any other is the user's own. */
export const FORMER_MATCHERS: unknown[] = [
  "^(Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|ExitPlanMode|TodoWrite|TaskCreate|TaskUpdate|mcp__majordomus__.*)$",
  "^(Bash|apply_patch|update_plan)$",
  "^(write_file|replace|run_shell_command|write_todos|exit_plan_mode|mcp_majordomus_.*)$",
  "create|edit|apply_patch|bash|powershell",
  "Shell|Write|MCP:.*",
];

export function hooksOf({ events, matchers }: HookTable): Hook[] {
  return [...events, ...Object.keys(matchers)].map((name) => {
    const kind = kindOfEvent(name);
    // The other kinds of event have no verb of their own.
    const nearest = kind === "call" || kind === "message" ? "tool" : "stop";
    return { name, verb: HOOK_EVENTS.find((verb) => verb === kind) ?? nearest, matcher: matchers[name] };
  });
}

/** The item of Claude Code and of those that follow it. Where it can, the host does not wait for a tool's hook. */
function group(call: object, { name, matcher }: Hook, timeout: number): object {
  return {
    matcher,
    hooks: [{ type: "command", ...call, timeout, async: name.startsWith("PostToolUse") || undefined }],
  };
}
