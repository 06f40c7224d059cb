// What agents and other people do between the commands that the manual shows.
import { chmodSync } from "node:fs";
import { expect } from "vitest";
import { at, note, type Repo, type Sandbox } from "../support/sandbox";

const REQUEST = "Add CSV import. Keep amounts as integers.";
const BEGUN = { "src/csv.ts": "export const parse = () => [];\n", "src/import.ts": 'import "./csv";\n' };
const IMPORTER = note("Add CSV import", "Rows are parsed.", "Reject rows with no date.");

const timeOf = (minutes: number) => `2026-09-03T10:0${minutes}:00Z`;
export const minute = (minutes: number) => at(timeOf(minutes));

/** `shop`, with the remote `shop.git` and a second clone, `laptop`. */
export function newProject(sandbox: Sandbox) {
  sandbox.at(".").git("config", "--global", "user.email", "you@example.com");
  const first = sandbox.init("first");
  first.commit({ "src/import.ts": "\n" }, "Begin the shop");
  first.clone("shop.git", "--bare");
  for (const name of ["shop", "laptop"]) sandbox.at(".").git("clone", "-q", sandbox.at("shop.git").root, name);
  return sandbox.at("shop");
}

export const SCENES: Record<string, (repo: Repo) => void> = {
  "Claude Code meets its limit"(repo) {
    const hook = (verb: string, payload: object) => {
      const input = JSON.stringify({ session_id: "one", cwd: repo.root, ...payload });
      expect(repo.run("hook", verb, "--host", "claude", { input, ...minute(0) }).status).toBe(0);
    };
    hook("start", { hook_event_name: "SessionStart", source: "startup" });
    hook("prompt", { hook_event_name: "UserPromptSubmit", prompt: REQUEST });
    repo.write(BEGUN);
    hook("stop", { hook_event_name: "StopFailure", error: "rate_limit" });
  },

  // Stand-ins: the first leaves what the real client does, and the second runs the command in its prompt. test/hosts
  // plays the same with the real clients.
  "Claude Code will meet its limit, and Codex is installed"(repo) {
    const said = (text: string) => ({
      type: "user",
      origin: { kind: "human" },
      message: { role: "user", content: text },
    });
    const answer = (part: object) => ({ type: "assistant", message: { role: "assistant", content: [part] } });
    const transcript = [
      said("How should we keep carts?"),
      answer({ type: "text", text: "1. In a cookie. 2. In SQLite." }),
      said("2"),
      answer({ type: "tool_use", id: "1", name: "Write", input: { file_path: repo.path("src/cart.ts") } }),
      { type: "user", message: { role: "user", content: [{ type: "tool_result", tool_use_id: "1", content: "ok" }] } },
      { type: "assistant", isApiErrorMessage: true, error: "rate_limit", message: { role: "assistant", content: [] } },
    ].map((line) => `${JSON.stringify({ ...line, sessionId: "one", cwd: repo.root, timestamp: "NOW" })}\n`);
    const folder = `$HOME/.claude/projects/${repo.root.replace(/\W/g, "-")}`;
    const bin = repo.sandbox.at("bin");
    bin.write({
      transcript: transcript.join(""),
      claude: `#!/bin/sh
        echo "export {};" > src/cart.ts; mkdir -p "${folder}"
        sed "s/NOW/$(date -u +%FT%T.999Z)/" "${bin.path("transcript")}" > "${folder}/one.jsonl"; exit 1`,
      codex: '#!/bin/sh\nCODEX_THREAD_ID=two sh -c "$(echo "$*" | cut -d \\` -f 2)"\n',
    });
    for (const name of ["claude", "codex"]) chmodSync(bin.path(name), 0o755);
  },

  "two agents hand over"(repo) {
    repo.handOver(IMPORTER, { env: { ...minute(0).env, CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "one" } });
    repo.handOver(note("Translate the help", "Czech is done.", "Translate it into German."), {
      env: { ...minute(2).env, CODEX_THREAD_ID: "two", CODEX_SESSION_ID: "two" },
    });
  },

  "a note on uncommitted work"(repo) {
    repo.write(BEGUN);
    repo.handOver(IMPORTER, minute(0));
  },

  "a teammate syncs a note and its code"(repo) {
    const theirs = repo.sandbox.at("laptop");
    theirs.git("config", "user.email", "teammate@example.com");
    theirs.commit({ "NEWS.md": "\n" });
    theirs.git("push", "-q");
    repo.git("pull", "-q");
    SCENES["a note on uncommitted work"](theirs);
    theirs.json("sync", "--code", "--yes", minute(0));
  },

  "a HANDOFF.md"(repo) {
    repo.write({ "HANDOFF.md": "# Add CSV import\n## Where we are\nRows are parsed.\n## Tomorrow\nCheck dates.\n" });
  },

  "Claude Code is set up"(repo) {
    repo.json("setup", "claude");
  },
};
