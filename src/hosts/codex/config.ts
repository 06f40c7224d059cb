import { join } from "node:path";
import { HOOK_TIMEOUT, type SetupAdapter } from "../config/adapter";
import { groupedEntry, hooksEntry } from "../config/json-entries";
import { tomlMcpEntry } from "../config/toml-entry";

export const codex: SetupAdapter = {
  programs: ["codex"],
  traces: [".codex"],
  entries: (place) => {
    const folder =
      place.scope === "user" ? place.env.CODEX_HOME || join(place.home, ".codex") : join(place.root, ".codex");
    return [
      hooksEntry({
        path: join(folder, "hooks.json"),
        host: "codex",
        events: { start: "SessionStart", prompt: "UserPromptSubmit", stop: "Stop" },
        entry: groupedEntry(HOOK_TIMEOUT),
      }),
      tomlMcpEntry(join(folder, "config.toml")),
    ];
  },
  nextSteps: (scope) => [
    `open it, ${scope === "project" ? "trust this project, " : ""}and review the new hooks with /hooks. ` +
      "Until then they do not run, and `codex exec` skips them without a word.",
  ],
};
