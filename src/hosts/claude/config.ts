import { join, sep } from "node:path";
import { HOOK_TIMEOUT, type ConfigEntry, type Place, type SetupAdapter } from "../setup/entry";
import { groupedItem, hooksEntry, type Hook } from "../setup/hooks-entry";
import { skillEntry } from "../setup/instructions";
import { eitherShellLine } from "../setup/lines";
import { mcpEntry } from "../setup/server-entry";

const OUR_TOOLS = "mcp__majordomus__.*";
const TOOLS = "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|ExitPlanMode|TodoWrite|TaskCreate|TaskUpdate";
const HOOKS: Record<string, Hook> = {
  SessionStart: { event: "start" },
  UserPromptSubmit: { event: "prompt" },
  Stop: { event: "stop" },
  PreToolUse: { event: "tool", matcher: OUR_TOOLS },
  PostToolUse: { event: "tool", matcher: `^(${TOOLS}|${OUR_TOOLS})$`, async: true },
  StopFailure: { event: "stop" },
  SessionEnd: { event: "stop" },
  PostCompact: { event: "compact" },
};

export const claude: SetupAdapter = {
  programs: ["claude"],
  traces: [".claude", "CLAUDE.md"],
  hasLocalScope: true,
  entries: (place) => {
    const { scope, root, env, program } = place;
    const folder = (scope === "user" && env.CLAUDE_CONFIG_DIR) || join(root, ".claude");
    return [
      hooksEntry({
        path: join(folder, scope === "local" ? "settings.local.json" : "settings.json"),
        host: "claude",
        program,
        hooks: HOOKS,
        // On Windows it takes Git Bash if it finds one, and else PowerShell.
        lines: { command: eitherShellLine },
        item: groupedItem(HOOK_TIMEOUT),
      }),
      serverEntry(place),
      skillEntry(folder),
    ];
  },
  nextSteps: (scope) =>
    scope === "project" ? ["start it in the project's root, and approve the majordomus MCP server when it asks."] : [],
};

function serverEntry({ scope, root, home, env, program, mainRoot = root }: Place): ConfigEntry {
  if (scope === "project") return mcpEntry(join(root, ".mcp.json"), program);
  // As `claude mcp add --scope local` files it.
  const project = scope === "local" ? ["projects", mainRoot.replaceAll(sep, "/")] : [];
  const path = join(env.CLAUDE_CONFIG_DIR || home, ".claude.json");
  return { ...mcpEntry(path, program, { servers: [...project, "mcpServers"] }), isInHome: true };
}
