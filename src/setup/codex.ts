import { join } from "node:path";
import { HOOK_TIMEOUT, type SetupAdapter } from "./adapter";
import { groupedEntry, hooksPiece } from "./json-pieces";
import { tomlMcpPiece } from "./toml-piece";

export const codex: SetupAdapter = {
  programs: ["codex"],
  traces: [".codex"],
  pieces: (place) => {
    const folder =
      place.scope === "user" ? place.env.CODEX_HOME || join(place.home, ".codex") : join(place.root, ".codex");
    return [
      hooksPiece({
        path: join(folder, "hooks.json"),
        host: "codex",
        events: { start: "SessionStart", prompt: "UserPromptSubmit", stop: "Stop" },
        entry: groupedEntry(HOOK_TIMEOUT),
      }),
      tomlMcpPiece(join(folder, "config.toml")),
    ];
  },
  nextSteps: (scope) => [
    `open it, ${scope === "project" ? "trust this project, " : ""}and review the new hooks with /hooks. ` +
      "Until then they do not run, and `codex exec` skips them without a word.",
  ],
};
