import { join } from "node:path";
import { HOOK_TIMEOUT, type SetupAdapter } from "../setup/entry";
import { groupedItem, hooksEntry, type Hook } from "../setup/hooks-entry";
import { sharedSkillEntry } from "../setup/instructions";
import { posixLine, powershellLine } from "../setup/lines";
import { tomlMcpEntry } from "../setup/server-entry";

const HOOKS: Record<string, Hook> = {
  SessionStart: { event: "start" },
  UserPromptSubmit: { event: "prompt" },
  Stop: { event: "stop" },
  PostToolUse: { event: "tool", matcher: "^(Bash|apply_patch|update_plan)$", async: true },
  SubagentStart: { event: "tool" },
  SubagentStop: { event: "stop" },
  Interrupt: { event: "stop" },
  SessionEnd: { event: "stop" },
};

export const codex: SetupAdapter = {
  programs: ["codex"],
  traces: [".codex"],
  hasLocalScope: false,
  entries: (place) => {
    const { scope, root, env, program } = place;
    const folder = (scope === "user" && env.CODEX_HOME) || join(root, ".codex");
    return [
      hooksEntry({
        path: join(folder, "hooks.json"),
        host: "codex",
        program,
        hooks: HOOKS,
        // A review covers only the line for the system that it runs on.
        lines: { command: posixLine, commandWindows: powershellLine },
        item: groupedItem(HOOK_TIMEOUT),
      }),
      tomlMcpEntry(join(folder, "config.toml"), program),
      sharedSkillEntry(place),
    ];
  },
  nextSteps: (scope) => [
    `open it, ${scope === "project" ? "trust this project, " : ""}and review the new hooks with /hooks. ` +
      "Until then they do not run, and `codex exec` skips them without a word.",
  ],
};
