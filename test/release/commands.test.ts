// What scripts, hosts and programs that were written against the first release rely on.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, vi } from "vitest";
import { note } from "../support/sandbox";
import { situation } from "./pins";

const LOGIN = note("fix the login", "`auth.js` is half done", "finish `auth.js`");
const LOGIN_AGAIN = note("fix the login", "`auth.js` is done", "write the tests");
const RESOLVE = ["handover", "--resolve"];
const AS_JSON = "--json";

situation("writing a note and getting it back, as the code moves", "handover", (s) => {
  const repo = s.sandbox.repo();
  s.pin(repo, "resolve, with no note", RESOLVE);
  s.pin(repo, "resolve as JSON, with no note", [...RESOLVE, AS_JSON]);
  s.pin(repo, "template", ["handover", "--template"], { grows: true });
  s.pin(repo, "dry run", ["handover", "--dry-run"], { input: LOGIN });
  repo.git("switch", "-qc", "fix/login");
  repo.write({ "auth.js": "one\n" });
  s.pin(repo, "write", ["handover"], { input: LOGIN });
  s.pin(repo, "resolve, exact", RESOLVE);
  s.pin(repo, "resolve the path", [...RESOLVE, "--path"]);
  s.pin(repo, "briefing", ["briefing"], { says: ["fix the login", "finish `auth.js`"] });
  repo.commit({ "auth.js": "two\n" }, "go on with the login");
  s.pin(repo, "resolve, advanced", RESOLVE);
  s.pin(repo, "resolve as JSON, advanced", [...RESOLVE, AS_JSON]);
  repo.write({ "../note.md": LOGIN_AGAIN });
  s.pin(repo, "write a file, verified", ["handover", "--file", "../note.md", "--verify", "exit 3", AS_JSON]);
  s.pin(repo, "briefing as JSON", ["briefing", AS_JSON], { says: ["write the tests"], prose: ["briefing"] });
  repo.git("reset", "-q", "--hard", "main");
  s.wait(8 * 24 * 60);
  s.pin(repo, "resolve as JSON, stale and with its work missing", [...RESOLVE, AS_JSON]);
  repo.git("switch", "-q", "main");
  s.pin(repo, "resolve, on a branch with no note", RESOLVE);
  s.pin(repo, "resolve another branch as JSON", [...RESOLVE, "--branch", "fix/login", AS_JSON]);
  s.pin(repo, "list", ["handover", "--list"]);
  s.pin(repo, "list as JSON", ["handover", "--list", "--limit", "1", AS_JSON]);
});

situation("refusals", "refusals", (s) => {
  const repo = s.sandbox.repo();
  s.pin(repo, "unknown command", ["handovr"]);
  s.pin(repo, "unknown flag", ["handover", "--resolv", AS_JSON]);
  s.pin(s.sandbox.at("home"), "outside a repository", [...RESOLVE, AS_JSON]);
  s.pin(repo, "empty note", ["handover"]);
  s.pin(repo, "missing sections", ["handover"], { input: "# Objective\nfix it\n" });
  s.pin(repo, "missing sections as JSON", ["handover", AS_JSON], { input: "# Objective\nfix it\n" });
  s.pin(repo, "computed field", ["handover", AS_JSON], { input: `---\nhead: abc\n---\n${LOGIN}` });
  s.pin(repo, "absent file", ["handover", "--file", "absent.md", AS_JSON]);
  s.pin(repo, "unknown id", ["show", "c0ffee12", AS_JSON]);
  s.pin(repo, "not an export", ["import", "-", AS_JSON], { input: "{}" });
  s.pin(repo, "no remote", ["sync", AS_JSON]);
  s.pin(repo, "init", ["init"]);
  s.pin(repo, "init again", ["init", AS_JSON]);
  repo.write({ ".ai/repo/policy.yaml": "handover:\n  required_sections: 7\n" });
  s.pin(repo, "bad policy", ["handover", AS_JSON], { input: LOGIN });
  s.pin(repo, "help", ["--help"], { says: ["handover", "briefing", "done", "board", "setup", "sync", "doctor"] });
  s.pin(repo, "completion", ["completion", "bash"], { says: ["complete ", "--resolve"] });
});

situation("a task from start to done, and finding its notes", "tasks", (s) => {
  const repo = s.sandbox.repo();
  repo.git("switch", "-qc", "fix/login");
  s.pin(repo, "start", ["start", "fix the login", "--scope", "lib,test", "--profile", "debugging"]);
  s.pin(repo, "start over an active task", ["start", "another", AS_JSON]);
  s.pin(repo, "write", ["handover", AS_JSON], { input: LOGIN });
  const path = s.pin(repo, "write and close", ["handover", "--close"], { input: LOGIN_AGAIN }).stdout.trim();
  s.pin(repo, "show", ["show", path], { grows: true });
  s.pin(repo, "show as JSON", ["show", path, AS_JSON]);
  s.pin(repo, "show the note", ["show", path, "--note"]);
  s.pin(repo, "show the difference", ["show", path, "--diff"]);
  s.pin(repo, "search", ["search", "AUTH.js"]);
  s.pin(repo, "search as JSON", ["search", "tests", "--section", "Next Action", AS_JSON]);
  s.pin(repo, "search in vain", ["search", "nothing"]);
  s.pin(repo, "start as JSON", ["start", "test the login", "--scope", "test", AS_JSON]);
  s.pin(repo, "done", ["done", "released"]);
  s.pin(repo, "done again as JSON", ["done", AS_JSON]);
  s.pin(repo, "resolve as JSON, finished", [...RESOLVE, AS_JSON]);
  s.pin(repo, "history", ["history"]);
  s.pin(repo, "history as JSON", ["history", "--event", "task.handed_over", AS_JSON]);
  s.pin(repo, "forget, unconfirmed", ["forget", path, AS_JSON]);
  s.pin(repo, "forget", ["forget", path, "--yes"], { grows: true });
  s.pin(repo, "doctor", ["doctor"], { says: [".git/majordomus"] });
});

situation("several worktrees on the board", "board", (s) => {
  const repo = s.sandbox.repo();
  s.pin(repo, "empty", ["board"]);
  const login = repo.worktree("login", "-b", "fix/login");
  login.commit({ "auth.js": "one\n" });
  s.pin(login, "write", ["handover"], { input: LOGIN });
  s.pin(repo.worktree("docs", "-b", "docs"), "start", ["start", "write the guide", "--scope", "docs"]);
  s.pin(repo, "write on main", ["handover"], { input: note("tidy up") });
  s.pin(repo, "done on main", ["done", AS_JSON]);
  s.pin(repo, "table", ["board"], { grows: true });
  s.pin(repo, "all as JSON", ["board", "--all", AS_JSON]);
  s.pin(repo, "page", ["board", "--html", "../board.html", AS_JSON]);
  repo.git("worktree", "remove", "--force", login.root);
  repo.git("switch", "-q", "fix/login");
  s.pin(repo, "resolve a removed worktree's note", [...RESOLVE, AS_JSON]);
});

situation("sync, export and import", "transfer", (s) => {
  const remote = s.sandbox.repo("seed").clone("remote.git", "--bare");
  const [a, b, c] = ["a", "b", "c"].map((name) => remote.clone(name));
  s.pin(a, "write", ["handover"], { input: LOGIN });
  s.pin(a, "first sync, unconfirmed", ["sync", AS_JSON]);
  s.pin(a, "dry run", ["sync", "--dry-run", AS_JSON]);
  s.pin(a, "send", ["sync", "--yes"], { grows: true });
  s.pin(b, "receive as JSON", ["sync", AS_JSON]);
  s.pin(b, "resolve what was received", [...RESOLVE, AS_JSON]);
  s.pin(a, "export", ["export", "--output", "../export.json"]);
  s.pin(c, "import", ["import", "../export.json"]);
  s.pin(c, "import again as JSON", ["import", "../export.json", AS_JSON]);
});

situation("setup, and the hooks that it installed", "agents", (s) => {
  const repo = s.sandbox.repo();
  const hook = (name: string, event: string, host: string, says?: string[]) =>
    s.pin(repo, name, ["hook", event, "--host", host], {
      input: JSON.stringify({ session_id: host, cwd: repo.root, source: "startup", stop_hook_active: false }),
      says,
      prose: ["additionalContext", "additional_context", "systemMessage", "reason"],
    });
  s.pin(repo, "setup", ["setup", "claude"], { says: [".claude/settings.json", ".mcp.json"] });
  s.pin(repo, "remove", ["setup", "--remove"], { says: [".claude/settings.json", ".mcp.json"] });
  s.pin(repo, "write", ["handover"], { input: LOGIN });
  for (const host of ["claude", "gemini", "copilot", "cursor", "codex"])
    hook(`start in ${host}`, "start", host, ["finish `auth.js`"]);
  hook("prompt", "prompt", "codex");
  repo.write({ "auth.js": "one\n" });
  s.wait(120);
  hook("stop, with work and no note", "stop", "codex", ["majordomus handover"]);
});

situation("the MCP tools", "mcp", async (s) => {
  const repo = s.sandbox.repo();
  const client = new Client({ name: "test-client", version: "1.0.0" });
  const env = s.sandbox.env as Record<string, string>;
  await client.connect(new StdioClientTransport({ command: "node", args: [s.bin, "mcp"], cwd: repo.root, env }));
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  const inputs = tools.map(({ name, inputSchema }) => [name, inputSchema]);
  s.pinValue("arguments", Object.fromEntries(inputs), ["description"]);
  const call = async (name: string, given = {}, title = name) => {
    const { structuredContent, isError = false } = await client.callTool({ name, arguments: given });
    s.pinValue(title, { isError, structuredContent }, ["briefing", "header"]);
    return structuredContent as { id: string };
  };
  await call("start_task", { task: "fix the login", scope: ["lib"] });
  await call("write_handover", { note: "# Objective\nfix it\n" }, "a refusal");
  const { id } = await call("write_handover", { note: LOGIN });
  await call("get_briefing");
  await call("list_handovers", { limit: 5 });
  await call("show_handover", { id });
  await call("search_handovers", { text: "auth.js" });
  await call("mark_done", { message: "released" });
});

situation("the library", "library", async (s) => {
  const { root: repo } = s.sandbox.repo();
  const library = createRequire(__filename)(join(dirname(s.bin), "index.js"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const call = async (name: string, options = {}) => {
    for (const [key, value] of Object.entries(s.sandbox.env)) vi.stubEnv(key, value);
    s.pinValue(name, await library[name]({ repo, ...options }), ["briefing"]);
  };
  await call("startTask", { task: "fix the login", scope: ["lib"], owner: "tester" });
  await call("writeHandover", { note: LOGIN });
  await call("resolveHandover");
  await call("listHandovers", { limit: 1 });
  await call("getBriefing");
  await call("markDone", { message: "released" });
  const failure = await library.writeHandover({ repo, note: "# Objective\nfix it\n" }).catch((error) => error);
  expect(failure).toBeInstanceOf(library.Failure);
  const { code, exitCode, message, hint, sections } = failure;
  s.pinValue("Failure", { code, exitCode, message, hint, sections });
});
