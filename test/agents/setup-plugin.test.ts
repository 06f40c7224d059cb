// The package as a plugin, without the clients: test/hosts/plugin.test.ts runs those.
import { spawn } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { ADAPTERS } from "../../src/hosts/list";
import { BIN, PROJECT, test, type Repo } from "../support/sandbox";
import { findings, HOSTS, installCopy, startPayload } from "./installed";

const built = (path: string) => JSON.parse(readFileSync(join(PROJECT, path), "utf8"));
const claudeHooks = (): [string, { type: string; input: Record<string, object> }][] =>
  Object.entries<{ hooks: never[] }[]>(built(".claude-plugin/hooks.json").hooks).map(([name, [{ hooks }]]) => [
    name,
    hooks[0],
  ]);

test("the plugin has each hook that setup installs", ({ repo }) => {
  repo.json("setup", ...HOSTS);
  const files = {
    ".claude-plugin/hooks.json": ".claude/settings.json",
    ".codex-plugin/hooks.json": ".codex/hooks.json",
    ".cursor-plugin/hooks.json": ".cursor/hooks.json",
    ".github/plugin/hooks.json": ".github/hooks/majordomus.json",
    "hooks/hooks.json": ".gemini/settings.json",
  };
  for (const [ofPlugin, ofSetup] of Object.entries(files))
    expect(Object.keys(built(ofPlugin).hooks)).toEqual(Object.keys(JSON.parse(repo.read(ofSetup)).hooks));
});

test("the plugin's line for Cursor briefs under its here-document", ({ repo }) => {
  repo.handOver();
  const [{ command }] = built(".cursor-plugin/hooks.json").hooks.sessionStart;
  const line = `${command} <<'END'\n${startPayload(repo)}\nEND`;
  const { stdout } = repo.exec(["sh", "-c", line], { env: { CURSOR_PLUGIN_ROOT: PROJECT }, cwd: ".." });
  expect(JSON.parse(stdout).additional_context).toContain("finish it");
});

test("with us off PATH, a briefing's commands run from a folder of any name", ({ repo, sandbox }) => {
  const { folder } = installCopy(repo, "Jo's $tools & é");
  rmSync(join(sandbox.bin, "majordomus"));
  const start = [process.execPath, join(folder, "majordomus.js"), "hook", "start", "--host", "codex"];
  const { stdout } = repo.exec(start, { input: startPayload(repo) });
  const command = /`([^`]+) handover\b/.exec(JSON.parse(stdout).hookSpecificOutput.additionalContext)?.[1];
  expect(repo.exec(["sh", "-c", `${command} handover --template`]).stdout).toContain("# Objective");
});

test("a hook that goes to the server is sent every field that we read", () => {
  const served = claudeHooks().filter(([, { type }]) => type === "mcp_tool");
  expect(served.map(([name]) => name)).toEqual(expect.arrayContaining(["UserPromptSubmit", "PostToolUse", "Stop"]));
  for (const [name, { input }] of served) {
    const read = new Set<string>();
    const known = { hook_event_name: name, tool_name: "Bash", prompt: "fix it" };
    const payload = new Proxy(known, { get: (_, field: string) => (read.add(field), known[field]) });
    ADAPTERS.claude.read(payload, "tool", {});
    expect(Object.keys({ ...input.text, ...input.json })).toEqual(expect.arrayContaining([...read]));
  }
});

/** Calls the server's hook as Claude Code does, and gives the text of the answer. */
function serveHooks(repo: Repo, under: string[] = []) {
  const server = spawn(process.execPath, [...under, BIN, "mcp"], { cwd: repo.root, env: repo.sandbox.env });
  onTestFinished(() => void server.stdin.end());
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  return async (name: string, fields: object) => {
    const payload = { hook_event_name: name, session_id: "one", cwd: repo.root, ...fields };
    const spell = (value: unknown = "") => (typeof value === "string" ? value : JSON.stringify(value));
    const template = JSON.stringify(new Map(claudeHooks()).get(name)?.input);
    const given = JSON.parse(template, (key, value) => (value === `\${${key}}` ? spell(payload[key]) : value));
    const params = { name: "hook", arguments: given };
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`);
    return JSON.parse((await lines.next()).value).result.content[0].text;
  };
}

test("a server that has run for an hour keeps a turn, and sees a setting change", async ({ repo, sandbox }) => {
  sandbox.at(".").write({ "old.cjs": "process.uptime = () => 3600;" });
  const hook = serveHooks(repo, ["--require", join(sandbox.dir, "old.cjs")]);
  const turn = async (file: string) => {
    await hook("UserPromptSubmit", { prompt: `Write ${file}, with {"a": "\${cwd}"} in it` });
    repo.write({ [file]: "new" });
    await hook("PostToolUse", { tool_name: "Write", tool_input: { file_path: repo.path(file) } });
    return hook("Stop", { stop_hook_active: false, last_assistant_message: "null" });
  };
  expect(await turn("a.ts")).toBe("");
  await turn("b.ts");
  expect(repo.run("continue").stdout).toMatch(/Write a.ts, with \{"a": "\$\{cwd\}"\} in it[^]*Write b.ts/);
  repo.git("config", "majordomus.hooks", "false");
  await turn("c.ts");
  expect(repo.exec(["grep", "-r", "Write c.ts", ".git"]).stdout).toBe("");
  expect(findings(repo).map(({ code }) => code)).toEqual(["hooks_off"]);
});

test("a hook that the server cannot read shows the host no error, and doctor has it", async ({ repo }) => {
  expect(await serveHooks(repo)("Stop", { stop_hook_active: "[" })).toBe("");
  expect(repo.run("doctor")).toMatchObject({ status: 10, stdout: expect.stringContaining("`hook stop` of claude") });
});

test("doctor knows each host's plugin, unless it is turned off", ({ repo, sandbox }) => {
  const withPlugin = () => repo.json("doctor").hosts.flatMap(({ host, set_up: places }) => (places[0] ? host : []));
  const settings = (isOn: boolean) => ({
    ".claude/settings.json": JSON.stringify({ enabledPlugins: { "majordomus@team": isOn, "other@majordomus": true } }),
    ".copilot/settings.json": JSON.stringify({ enabledPlugins: { "majordomus@majordomus": isOn } }),
    ".codex/config.toml": `[plugins."majordomus@majordomus"]\nenabled = ${isOn}\n`,
    ".config/opencode/opencode.jsonc": `// mine\n{ "plugin": ["${isOn ? "majordomus@1" : "majordomus-other"}"] }`,
  });
  sandbox.at("home").write(settings(false));
  expect(withPlugin()).toEqual([]);
  sandbox.at("home").write({
    ...settings(true),
    ".gemini/extensions/majordomus/gemini-extension.json": "{}",
    ".cursor/plugins/cache/team/majordomus/1/README.md": "",
  });
  expect(withPlugin()).toEqual(HOSTS);
  // Committed hooks that find no program do no harm beside a plugin.
  repo.json("setup", "claude");
  rmSync(join(sandbox.bin, "majordomus"));
  expect(findings(repo)).toEqual([]);
  expect(repo.run("doctor").stdout).toContain("Host claude: set up (project, plugin);");
});

test("each release becomes the next commit of the branch that hosts install from", ({ repo, sandbox }) => {
  const origin = sandbox.init("origin", "--bare");
  repo.git("push", "-q", origin.root, "main");
  const release = (tag: string, files: Record<string, string>) => {
    const packed = sandbox.at(`packed-${tag}`);
    packed.write({ "package/package.json": '{"name":"majordomus","scripts":{"prepare":"x"}}', ...files });
    packed.exec(["tar", "-czf", "it.tgz", "package"]);
    const command = ["sh", join(PROJECT, "scripts/commit-plugin.sh"), packed.path("it.tgz"), tag];
    const env = { PATH: `${sandbox.env.PATH}:${process.env.PATH}`, npm_config_update_notifier: "false" };
    expect(origin.clone(tag, "--depth=1").exec(command, { env })).toMatchObject({ status: 0 });
  };
  release("v1", { "package/dist/old.js": "" });
  release("v2", { "package/dist/new.js": "" });
  expect(origin.git("log", "--format=%s", "plugin")).toBe("Release v2\nRelease v1");
  expect(origin.git("ls-tree", "-r", "--name-only", "plugin")).toBe("dist/new.js\npackage.json");
  expect(JSON.parse(origin.git("show", "plugin:package.json"))).toEqual({ name: "majordomus" });
});
