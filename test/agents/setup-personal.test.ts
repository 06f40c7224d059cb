import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { expect } from "vitest";
import { isOurServer, serverCommand } from "../../src/hosts/setup/lines";
import { BIN, test, VAULT, type Repo } from "../support/sandbox";
import { filesOf, findings, HOSTS, installCopy, releasedFiles, SKILLS, startLines, startPayload } from "./installed";

const SILENT = { status: 0, stdout: "", stderr: "" };
const BRIEFED = { status: 0, stdout: expect.stringContaining("finish it"), stderr: "" };
const NO_PATH = { PATH: "/nowhere" };

/** As a host that was started from a desktop has it. */
function onlyGit(repo: Repo) {
  const folder = join(repo.sandbox.dir, "only-git");
  mkdirSync(folder);
  symlinkSync(repo.exec(["which", "git"]).stdout.trim(), join(folder, "git"));
  return { PATH: folder };
}

function expectStarts(repo: Repo, place: Repo, env: Record<string, string>, expected: object) {
  for (const [host, { posix }] of Object.entries(startLines(place))) {
    const input = startPayload(repo, host);
    const [line, options] = host === "cursor" ? [`${posix} <<'END'\n${input}\nEND`, {}] : [posix, { input }];
    expect(repo.exec(["/bin/sh", "-c", line], { ...options, env, cwd: ".." }), host).toMatchObject(expected);
  }
}

test("the committed lines brief with the tool on PATH, and are silent and succeed without it", ({ repo }) => {
  repo.json("setup", ...HOSTS);
  repo.handOver();
  expectStarts(repo, repo, {}, BRIEFED);
  expectStarts(repo, repo, NO_PATH, SILENT);
});

test("a payload that Cursor appends to Claude Code's line is never run as a command", ({ repo }) => {
  repo.json("setup", ...HOSTS);
  const line = `${startLines(repo).claude.posix} <<'END'\n{"prompt":"$(echo >ran) )"}\nEND`;
  expect(repo.exec(["/bin/sh", "-c", line], { env: NO_PATH })).toMatchObject(SILENT);
  expect(repo.exists("ran")).toBe(false);
});

test("personal entries need no PATH, and fall back on it when the program has moved", ({ repo, sandbox }) => {
  const [home, env] = [sandbox.at("home"), onlyGit(repo)];
  const copy = installCopy(repo, `Jo's "old" $(tools) \`é\``);
  repo.handOver();
  expect(copy.run("setup", ...HOSTS, "--user").status).toBe(0);
  const { command, args } = parseToml(home.read(".codex/config.toml")).mcp_servers["majordomus"];
  expect(JSON.parse(home.read(".claude.json")).mcpServers.majordomus).toEqual({ command, args });
  const input = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';
  const ping = (path: object) => repo.exec([command, ...args], { env: { ...path }, input }).stdout;

  expectStarts(repo, home, env, BRIEFED);
  expect(ping(env)).toContain('"result"');
  expect(findings(repo, { env })).toEqual([]);

  rmSync(copy.folder, { recursive: true });
  expectStarts(repo, home, {}, BRIEFED);
  expectStarts(repo, home, env, SILENT);
  expect(ping({})).toContain('"result"');
  expect(findings(repo, { env }).map(({ code }) => code)).toEqual([...HOSTS.map(() => "program_moved"), "not_on_path"]);

  repo.json("setup", ...HOSTS, "--user");
  expect(Object.values(filesOf(home)).join()).not.toContain("$(tools)");
  expect(findings(repo, { env })).toEqual([]);
  repo.json("setup", "--user", "--remove");
  expect([Object.keys(filesOf(home)), home.exists(".agents/skills/handover")]).toEqual([[".gitconfig"], false]);
});

test("a user whom setup has told that prompts are kept is not told again", ({ repo }) => {
  const said = (id: string) => {
    const payload = { session_id: id, cwd: repo.root, hook_event_name: "UserPromptSubmit", prompt: "fix it" };
    return repo.run("hook", "prompt", "--host", "claude", { input: JSON.stringify(payload) }).stdout;
  };
  repo.json("setup", "claude");
  expect(said("one")).not.toContain("prompts are kept");
  repo.write({ [`${VAULT}/agents/told-of-prompts`]: null });
  repo.json("setup", "claude", "--dry-run");
  expect(said("two")).toContain("prompts are kept");
});

test("--user upgrades the released entries in place", ({ repo, sandbox }) => {
  const [home, released] = [sandbox.at("home"), releasedFiles(repo)];
  home.write({
    ".codex/hooks.json": released[".codex/hooks.json"],
    ".codex/config.toml": `${released[".codex/config.toml"]}enabled = true # mine\n`,
  });
  expect(findings(repo)).toMatchObject([{ code: "old_hooks", remedy: expect.stringContaining("codex --user") }]);
  repo.json("setup", "codex", "--user");
  expect(JSON.parse(home.read(".codex/hooks.json")).hooks.Stop).toMatchObject([
    { hooks: [{ command: expect.stringContaining(BIN) }] },
  ]);
  expect(home.read(".codex/config.toml")).toMatch(/majordomus\.js.*\nenabled = true # mine\n$/);
});

test("on Windows the MCP server is started by Node itself, and is known again", () => {
  const program = { node: "C:/Program Files/nodejs/node.exe", script: "C:/npm/majordomus/dist/majordomus.js" };
  const words = serverCommand(program);
  expect(words).toEqual([program.node, program.script, "mcp"]);
  expect(isOurServer(words)).toBe(true);
  expect(isOurServer([...words, "--repo", "x"])).toBe(false);
});

test("doctor says when a committed hook would not find Node, and runs none of its line", ({ repo, sandbox }) => {
  const line = "touch ran; majordomus hook start --host claude";
  repo.write({
    ".claude/settings.json": JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ command: line }] }] } }),
  });
  repo.json("setup", "claude");
  const env = onlyGit(repo);
  symlinkSync(BIN, join(env.PATH, "majordomus"));
  expect(findings(repo, { env })).toMatchObject([{ code: "not_on_path", message: expect.stringContaining("node") }]);

  symlinkSync(sandbox.bin, join(sandbox.home, ".nvm"));
  const nvm = { env: { PATH: `${sandbox.home}/.nvm:${env.PATH}` } };
  expect(findings(repo, nvm)).toMatchObject([{ code: "shell_path_only" }]);
  repo.json("setup", "claude", "--local");
  expect(findings(repo, nvm)).toEqual([]);
  expect(repo.exists("ran")).toBe(false);
});

test("--local leaves nothing to commit, names the hosts that it cannot serve, and is undone", ({ repo, sandbox }) => {
  const home = sandbox.at("home");
  const before = [filesOf(repo), filesOf(home), repo.read(".git/info/exclude")];
  const { scope, hosts, next_steps: steps } = repo.json("setup", ...HOSTS, "--local");
  expect({ scope, hosts }).toEqual({ scope: "local", hosts: ["claude", "copilot", "opencode"] });
  for (const host of ["codex", "gemini", "cursor"]) expect(steps.join()).toContain(`setup ${host} --user`);
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.read(".claude/settings.local.json")).toContain(BIN);
  expect(JSON.parse(home.read(".claude.json")).projects[repo.root].mcpServers).toHaveProperty("majordomus");
  expect(repo.run("doctor").stdout).toContain("Host claude: set up (local);");
  expect(repo.json("setup", ...HOSTS, "--local").files).toEqual([]);
  expect(repo.json("setup", "--remove").files).toEqual([]);

  repo.json("setup", "--local", "--remove");
  expect([filesOf(repo), filesOf(home), repo.read(".git/info/exclude")]).toEqual(before);
  expect(repo.run("setup", "codex", "--local").stdout).toMatch(/^Nothing was set up/);
  expect(repo.run("setup", "--local", "--user").status).toBe(2);
});

test.for(["*.log", "a\r\nb", "\ufeffa"])(
  "--local --remove leaves git's excludes %j as they were",
  (rules, { repo }) => {
    repo.write({ ".git/info/exclude": rules });
    repo.json("setup", "copilot", "--local");
    expect(repo.git("status", "--porcelain")).toBe("");
    repo.json("setup", "--local", "--remove");
    expect(repo.read(".git/info/exclude")).toBe(rules);
  },
);

test("--local changes no tracked file, and a later set-up of the project takes the skill over", ({ repo }) => {
  repo.commit({ ".opencode/opencode.json": "{}\n" });
  const { next_steps: steps } = repo.json("setup", "claude", "opencode", "--local");
  expect(steps).toContainEqual(expect.stringMatching(/^.opencode\/opencode.json is tracked/));
  expect(repo.git("status", "--porcelain")).toBe("");
  repo.json("setup", "claude");
  repo.json("setup", "--local", "--remove");
  expect(repo.git("ls-files", "--others", "--exclude-standard").split("\n")).toEqual([
    ".claude/settings.json",
    SKILLS[1],
    ".mcp.json",
  ]);
});

test("--local --remove in one worktree keeps another's files hidden", ({ repo }) => {
  const side = repo.worktree("side");
  for (const each of [repo, side]) each.json("setup", "copilot", "--local");
  repo.json("setup", "--local", "--remove");
  expect([side.exists(SKILLS[0]), side.git("status", "--porcelain")]).toEqual([true, ""]);
});

test("git's exclude file, when it cannot be edited, stops --local and nothing else", ({ repo }) => {
  repo.write({ ".git/info/exclude": Buffer.from("# caf\xe9\n", "latin1") });
  expect(repo.run("setup", "claude", "--local")).toMatchObject({
    status: 10,
    stderr: expect.stringContaining("exclude"),
  });
  expect(repo.exists(".claude")).toBe(false);
  expect(repo.run("setup", "claude").status).toBe(0);
});
