import { expect } from "vitest";
import { note, test } from "../support/sandbox";
import { agent, briefing, handOver, hook, minute } from "./agent";

test("each host gets the briefing in its own form, and no key more", ({ repo }) => {
  handOver(repo, 0);
  const text = briefing(repo, 1);
  const common = { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } };
  const start = (host: string, payload: object) =>
    hook(repo, ["start", "--host", host], { input: JSON.stringify(payload), env: minute(1), cwd: ".." });
  expect(text).toContain("| finish it");
  for (const host of ["claude", "codex"]) expect(start(host, { session_id: "a", cwd: repo.root })).toEqual(common);
  expect(start("copilot", { sessionId: "a", cwd: repo.root })).toEqual({ additionalContext: text });
  expect(start("opencode", { session_id: "a", cwd: repo.root })).toEqual({ additionalContext: text });
  expect(start("cursor", { conversation_id: "a", workspace_roots: [repo.root] })).toEqual({ additional_context: text });
});

test("the briefing comes again on clear and compaction", ({ repo }) => {
  handOver(repo, 0);
  const codex = agent(repo);
  for (const source of ["startup", "clear", "compact"]) expect(codex.start(1, source)).toContain("finish it");
  expect(codex.start(2, "compact")).toContain("finish it");
  expect(codex.prompt(3)).toBeUndefined();
});

test("after Gemini's /clear the first prompt carries the briefing, and only the first", ({ repo }) => {
  handOver(repo, 0);
  const gemini = agent(repo, "one", "gemini");
  expect(gemini.start(1, "clear")).toBeUndefined();
  expect(gemini.prompt(2)).toEqual({
    hookSpecificOutput: { hookEventName: "BeforeAgent", additionalContext: expect.stringContaining("finish it") },
  });
  expect(gemini.prompt(3)).toBeUndefined();
});

test("Gemini's briefing fits its budget once escaped, and says how to read the entities", ({ repo }) => {
  handOver(repo, 0, note("fix it", "a<b> => <c>\n".repeat(2000), "return Map<K, V>"));
  const gemini = agent(repo, "one", "gemini");
  gemini.start(1);
  const escaped = gemini.prompt(2).hookSpecificOutput.additionalContext.replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  expect(Buffer.byteLength(escaped)).toBeLessThanOrEqual(9000);
  expect(Buffer.byteLength(escaped)).toBeGreaterThan(7000);
  expect(escaped).toContain("| return Map&lt;K, V&gt;");
  expect(escaped).toContain("&lt; and &gt; for the less-than and greater-than signs");
});

test("hook files that run at the same time give one briefing between them", async ({ repo }) => {
  handOver(repo, 0);
  const run = (host: string, payload: object) =>
    repo.start("hook", "start", "--host", host, {
      input: JSON.stringify({ cwd: repo.root, source: "new", ...payload }),
      env: { COPILOT_CLI: "1", ...minute(1) },
    });
  const runs = await Promise.all([
    run("copilot", { sessionId: "a" }),
    run("copilot", { sessionId: "a" }),
    run("claude", { session_id: "a" }),
    run("claude", { session_id: "a" }),
  ]);
  const outputs = runs.filter(({ stdout }) => stdout !== "").map(({ stdout }) => JSON.parse(stdout));
  expect(outputs).toEqual([{ additionalContext: expect.stringContaining("finish it") }]);
});

test("a host that runs two of our files is briefed once for one start, in either word for it", ({ repo }) => {
  const started = agent(repo, "one", "codex");
  const heard = ["new", "startup", "resume", "resume", "compact"].map(
    (source) => started.start(1, source) !== undefined,
  );
  expect(heard).toEqual([true, false, true, false, true]);
  started.stop(1);
  expect(started.start(1, "compact")).toBeDefined();
});

test("Claude Code's file answers in the form of the host that really runs it", ({ repo }) => {
  const keys = (env: Record<string, string>) => Object.keys(agent(repo, "a", "claude", env).call("start", 1, {}));
  expect(keys({ COPILOT_CLI: "1" })).toEqual(["additionalContext"]);
  expect(keys({ CURSOR_VERSION: "2" })).toEqual(["additional_context"]);
  expect(keys({ COPILOT_CLI: "1", CLAUDE_CODE_SESSION_ID: "a" })).toEqual(["hookSpecificOutput"]);
});

test("the place is the payload's, not the folder that the hook runs in", ({ repo }) => {
  const linked = repo.worktree("linked", "-b", "other");
  handOver(repo, 0, note("on main"));
  handOver(linked, 0, note("on other"));
  linked.write({ "sub/file": "" });
  const text = agent(repo).call("start", 1, { cwd: linked.path("sub") }).hookSpecificOutput.additionalContext;
  expect(text).toContain("on other");
  expect(text).not.toContain("on main");
});

test("a record names the host that the environment names, unless it names two", ({ repo }) => {
  const agentOf = (env: Record<string, string>) => {
    repo.handOver(note(), { env });
    return repo.resolve().handover.agent;
  };
  expect(agentOf({})).toBeUndefined();
  expect(agentOf({ CLAUDECODE: "1" })).toBe("claude");
  expect(agentOf({ CODEX_THREAD_ID: "t" })).toBe("codex");
  expect(agentOf({ GEMINI_CLI: "1", CLAUDE_PROJECT_DIR: "/x" })).toBe("gemini");
  expect(agentOf({ CLAUDECODE: "1", CODEX_THREAD_ID: "t" })).toBeUndefined();
  repo.json("done", { env: { COPILOT_CLI: "1" } });
  expect(repo.resolve().handover).toMatchObject({ outcome: "completed", agent: "copilot" });
});
