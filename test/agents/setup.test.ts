import { chmodSync, cpSync, lstatSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect } from "vitest";
import { parse as parseYaml } from "yaml";
import { eitherShellLine } from "../../src/hosts/setup/lines";
import { BIN, HANDOVERS, LEDGER, note, test, type Repo } from "../support/sandbox";
import { filesOf, findings, HOSTS, releasedFiles, SKILLS } from "./installed";

const SERVER = { command: "majordomus", args: ["mcp"] };

test("setup names the files that it writes, keeps them portable, and says what is left to do", ({ sandbox }) => {
  const repo = sandbox.init();
  const { stdout } = repo.run("setup", ...HOSTS);
  const files = filesOf(repo);
  expect(Object.keys(files).sort()).toEqual([...Object.keys(releasedFiles(repo)), ...SKILLS].sort());
  for (const name of Object.keys(files)) expect(stdout).toContain(`created ${name}\n`);
  expect(stdout).toMatch(/prompts are kept.*another vendor's.*majordomus.prompts false/);
  expect(stdout).toMatch(/Codex: .*review the new hooks/);
  expect(stdout).toMatch(/other worktrees get them only once they are committed.*--user` reaches all/);
  expect(Object.values(files).join()).not.toMatch(/trust|permission|allow/i);
  for (const path of [process.execPath, BIN]) expect(Object.values(files).join()).not.toContain(path);
});

test("the released hooks are called old, and setup upgrades them to what it would write anew", ({ sandbox }) => {
  const [repo, fresh] = [sandbox.init(), sandbox.init("fresh")];
  repo.write(releasedFiles(repo));
  expect(findings(repo).map(({ code, remedy }) => [code, remedy])).toEqual(
    HOSTS.map((host) => ["old_hooks", `run \`majordomus setup ${host}\``]),
  );
  const { ino } = statSync(repo.path(".mcp.json"));
  for (const each of [repo, fresh]) each.json("setup", ...HOSTS);
  const parsed = (place: Repo) =>
    Object.entries(filesOf(place))
      .map(([name, text]) => [name, name.endsWith(".json") ? JSON.parse(text) : text])
      .sort();
  expect(parsed(repo)).toEqual(parsed(fresh));
  expect(statSync(repo.path(".mcp.json")).ino).toBe(ino);
  expect(findings(repo)).toEqual([]);
  // Codex would ask for a new review of a hook that changed or moved.
  expect(JSON.parse(repo.read(".codex/hooks.json"))).toMatchObject(
    JSON.parse(releasedFiles(repo)[".codex/hooks.json"]),
  );
});

test("an upgrade keeps a timeout and a Windows line that the user has set", ({ repo }) => {
  const config = JSON.parse(releasedFiles(repo)[".codex/hooks.json"]);
  Object.assign(config.hooks.Stop[0].hooks[0], { timeout: 99, commandWindows: "mine" });
  repo.write({ ".codex/hooks.json": JSON.stringify(config) });
  repo.json("setup", "codex");
  expect(JSON.parse(repo.read(".codex/hooks.json")).hooks.Stop).toEqual(config.hooks.Stop);
});

test("--remove leaves nothing of the released files", ({ sandbox }) => {
  const repo = sandbox.init();
  repo.write(releasedFiles(repo));
  repo.json("setup", "--remove");
  expect(repo.list(".")).toEqual([".git"]);
  expect(repo.run("setup", "--remove").stdout).toBe("Nothing to remove in this project.\n");
});

test("settings, comments, foreign hooks, line ends and modes survive, and --remove restores each byte", ({ repo }) => {
  const theirs = {
    ".claude/settings.json":
      '{\n\t"model": "x", // why\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t{ "hooks": [{ "type": "command", "command": "say done" }] } // mine\n\t\t]\n\t}\n\t/* end */\n}',
    ".mcp.json": '\ufeff{\r\n    "mcpServers": {\r\n        "db": { "command": "db", "n": 1.0 }\r\n    }\r\n}\r\n',
    ".gemini/settings.json": '{"ui":{"theme":"dark"}}\n',
    ".codex/config.toml":
      '# mine\nmodel = "x"\nbig = 9007199254740993\n\n[mcp_servers.db] # mine too\ncommand = "db"\n',
    "opencode.jsonc": "// nothing yet\n{\n  // really\n}\n",
    "AGENTS.md": "# Rules\r\n\r\nBe kind.\r\n",
  };
  repo.commit(theirs);
  chmodSync(repo.path(".mcp.json"), 0o640);
  repo.json("setup", ...HOSTS, "--instructions");

  const settings = parseJsonc(repo.read(".claude/settings.json"));
  expect(settings.hooks.Stop.map(({ hooks }) => hooks[0].command)).toEqual([
    "say done",
    expect.stringContaining("hook stop"),
  ]);
  expect(repo.read(".claude/settings.json")).toContain("}] }, // mine\n\t\t\t{\n\t\t\t\t");
  expect(parseJsonc(repo.read(".mcp.json").slice(1)).mcpServers).toEqual({
    db: { command: "db", n: 1 },
    majordomus: SERVER,
  });
  expect(repo.read(".mcp.json") + repo.read("AGENTS.md")).not.toMatch(/[^\r]\n/);
  expect(JSON.parse(repo.read(".gemini/settings.json"))).toMatchObject({
    ui: { theme: "dark" },
    mcpServers: { majordomus: SERVER },
  });
  expect(parseToml(repo.read(".codex/config.toml"), { integersAsBigInt: true }).mcp_servers).toHaveProperty(
    "majordomus",
    SERVER,
  );
  expect(repo.exists("opencode.json")).toBe(false);
  expect(repo.mode(".mcp.json")).toBe(0o640);
  expect(repo.json("setup", ...HOSTS, "--instructions").files).toEqual([]);

  repo.json("setup", "--remove");
  expect(filesOf(repo)).toEqual({ ...theirs, "README.md": "hello\n" });
});

test.for(["", "\n", " ", "# mine", "# mine\r\n# too", "# mine\n\n", "\ufeff"])(
  "--remove leaves a text file holding %j as it found it",
  (text, { repo }) => {
    const theirs = { "AGENTS.md": text, ".codex/config.toml": text };
    repo.write(theirs);
    repo.json("setup", "codex", "--instructions");
    expect(repo.json("setup", "codex", "--instructions").files).toEqual([]);
    repo.json("setup", "--remove");
    expect(filesOf(repo)).toEqual({ ...theirs, "README.md": "hello\n" });
  },
);

test("--remove leaves a JSON file that held nothing as it found it", ({ repo }) => {
  const theirs = {
    ".claude/settings.json": "{}\n",
    ".mcp.json": "{}",
    ".gemini/settings.json": "",
    ".cursor/hooks.json": "{}\r\n",
    ".cursor/mcp.json": "\n",
  };
  repo.write(theirs);
  repo.json("setup", "claude", "gemini", "cursor");
  repo.json("setup", "--remove");
  expect(filesOf(repo)).toEqual({ ...theirs, "README.md": "hello\n" });
});

test("an upgrade replaces the last release's matcher and line, and keeps a matcher of the user's", ({ repo }) => {
  repo.json("setup", "claude", "codex");
  const current = filesOf(repo);
  const [claude, codex] = [".claude/settings.json", ".codex/hooks.json"].map((name) => JSON.parse(current[name]));
  claude.hooks.PostToolUse[0].matcher = "Write";
  const wanted = structuredClone([claude, codex]);
  claude.hooks.Stop[0].hooks[0].command = eitherShellLine("hook stop --host claude");
  codex.hooks.PostToolUse[0].matcher = "^(Bash|apply_patch|update_plan)$";
  repo.write({ ".claude/settings.json": JSON.stringify(claude), ".codex/hooks.json": JSON.stringify(codex) });
  expect(findings(repo).map(({ code }) => code)).toEqual(["old_hooks", "old_hooks"]);
  repo.json("setup", "claude", "codex");
  expect([".claude/settings.json", ".codex/hooks.json"].map((name) => JSON.parse(repo.read(name)))).toEqual(wanted);
});

test("--remove takes ours from among what was added later, and leaves an entry that was edited", ({ repo }) => {
  repo.json("setup", "claude", "codex");
  const settings = JSON.parse(repo.read(".claude/settings.json"));
  settings.hooks.Stop[0].hooks.push({ type: "command", command: "say done" });
  settings.hooks.SessionStart[0].hooks[0].command = "npx majordomus hook start --host claude";
  const after = '\n# about the next\n[tui]\ntheme = "x"\n';
  repo.write({
    ".claude/settings.json": JSON.stringify(settings),
    ".codex/config.toml": `a = 1\n\n${repo.read(".codex/config.toml")}[mcp_servers.majordomus.env]\nA = "1"\n${after}`,
  });
  expect(repo.json("setup", "claude").files).toEqual([]);
  expect(repo.json("setup", "--remove").next_steps).toEqual([
    expect.stringMatching(/^.claude\/settings.json .* stays/),
  ]);
  expect(JSON.parse(repo.read(".claude/settings.json")).hooks).toEqual({
    SessionStart: settings.hooks.SessionStart,
    Stop: [{ hooks: [{ type: "command", command: "say done" }] }],
  });
  expect(repo.read(".codex/config.toml")).toBe(`a = 1\n${after}`);
});

test("another server of our name is neither replaced nor removed, and the user is told", ({ repo }) => {
  const text = '{"mcpServers":{"majordomus":{"command":"bin/other"}}}';
  repo.write({ ".mcp.json": text });
  expect(repo.json("setup", "claude").next_steps).toContainEqual(expect.stringMatching(/^.mcp.json .* did not write/));
  repo.json("setup", "--remove");
  expect(repo.read(".mcp.json")).toBe(text);
});

test("the MCP file that two hosts share stays until both are removed", ({ repo }) => {
  repo.json("setup", "claude", "copilot");
  repo.json("setup", "claude", "--remove");
  expect(repo.list(".")).toEqual([".agents", ".git", ".github", ".mcp.json", "README.md"]);
  repo.json("setup", "copilot", "--remove");
  expect(repo.list(".")).toEqual([".git", "README.md"]);
});

test.for([
  [".gemini/settings.json", '{\n"a": 1\n"b": 2}', "line 3: not JSON (comma expected)"],
  [".gemini/settings.json", "[]", "it is not a JSON object"],
  [".gemini/settings.json", '{"hooks": []}', '"hooks" is not an object'],
  [".gemini/settings.json", '{"hooks": {"AfterAgent": {}}}', '"hooks.AfterAgent" is not a list'],
  [".gemini/settings.json", Buffer.from([0x7b, 0xff, 0x7d]), "it is not UTF-8"],
  [".codex/config.toml", "a = 1\nb =", "line 2: not TOML"],
  [".codex/config.toml", "mcp_servers = { db = {} }\n", "mcp_servers is written in a form"],
  [".opencode/plugins/majordomus.js", "mine", "it is a plugin that"],
  ["AGENTS.md", "<!-- majordomus:begin -->\nmine\n", "it needs one line"],
] as const)("%s holding %j is refused, and no file changes", ([name, content, why], { repo }) => {
  repo.write({ [name]: content });
  const before = filesOf(repo);
  const ran = repo.run("setup", ...HOSTS, "--instructions");
  expect(ran).toMatchObject({ status: 10, stdout: "", stderr: expect.stringContaining(`${name}: ${why}`) });
  expect(filesOf(repo)).toEqual(before);
});

test("--dry-run shows the lines and writes nothing", ({ repo }) => {
  repo.write({ ".mcp.json": '{\n  "key": "private",\n  "mcpServers": {}\n}\n' });
  const before = filesOf(repo);
  const { stdout } = repo.run("setup", "claude", "--dry-run");
  expect(stdout).toMatch(/^would create .claude\/settings.json\n[^]*\+.*hook start --host claude/);
  expect(stdout).toMatch(/would change .mcp.json\n[^]*\+ +"majordomus": \{/);
  expect(stdout).not.toContain("private");
  expect(filesOf(repo)).toEqual(before);
});

test("with no name it takes the hosts of the project and of PATH, and says when there is none", ({ repo, sandbox }) => {
  const env = { PATH: sandbox.bin };
  symlinkSync(repo.exec(["which", "git"]).stdout.trim(), join(sandbox.bin, "git"));
  expect(repo.run("setup", { env })).toMatchObject({ status: 12, stderr: expect.stringContaining("--instructions") });
  repo.write({ "GEMINI.md": "", "sub/file": "" });
  cpSync("/bin/true", join(sandbox.bin, "codex"));
  expect(repo.json("setup", { env, cwd: "sub" }).hosts).toEqual(["codex", "gemini"]);
  expect(repo.exists(".codex/hooks.json")).toBe(true);
  rmSync(join(sandbox.bin, "majordomus"));
  expect(repo.run("setup", { env }).stdout).toContain("Put majordomus on PATH");
});

test("--user needs no repository, follows each host's variable, and makes private files", ({ sandbox }) => {
  const home = sandbox.at("home");
  home.json("setup", ...HOSTS, "--user", { env: { CODEX_HOME: home.path("elsewhere") } });
  expect(Object.keys(filesOf(home)).sort()).toEqual([
    SKILLS[0],
    ".claude.json",
    ".claude/settings.json",
    SKILLS[1],
    ".config/opencode/opencode.json",
    ".config/opencode/plugins/majordomus.js",
    ".copilot/hooks/majordomus.json",
    ".copilot/mcp-config.json",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".gitconfig",
    "elsewhere/config.toml",
    "elsewhere/hooks.json",
  ]);
  expect(home.mode(".claude.json")).toBe(0o600);
  expect(home.run("setup", "claude").status).toBe(2);
  expect(home.run("setup", "--user", "--instructions").status).toBe(2);
});

test("a link stays a link, and one that leads out of the project is refused", ({ repo, sandbox }) => {
  const home = sandbox.at("home");
  home.write({ "dotfiles/claude.json": "{}\n" });
  symlinkSync(home.path("dotfiles/claude.json"), repo.path(".mcp.json"));
  expect(repo.run("setup", "claude").status).toBe(15);
  expect(home.read("dotfiles/claude.json")).toBe("{}\n");

  symlinkSync("dotfiles/claude.json", home.path(".claude.json"));
  repo.json("setup", "claude", "--user");
  expect(lstatSync(home.path(".claude.json")).isSymbolicLink()).toBe(true);
  expect(home.read("dotfiles/claude.json")).toContain("majordomus");
  repo.json("setup", "--user", "--remove");
  expect(home.read(".claude.json")).toBe("{}\n");
});

test("--instructions sets no host up but gives the skill, and renews its block in place", ({ repo }) => {
  repo.write({ "CLAUDE.md": "", "AGENTS.md": "A\n\n<!-- majordomus:begin -->\nold\n<!-- majordomus:end -->\n\nB\n" });
  expect(repo.json("setup", "--instructions").files).toEqual([
    { path: SKILLS[0], change: "created" },
    { path: "AGENTS.md", change: "changed" },
  ]);
  expect(repo.read("AGENTS.md")).toMatch(/^A\n\n<!--[^]*`majordomus briefing`[^]*-->\n\nB\n$/);
  repo.json("setup", "--instructions", "--remove");
  expect([repo.read("AGENTS.md"), repo.exists(".agents")]).toEqual(["A\n\nB\n", false]);
});

test("a trailing comma is refused where the host would not read it, and kept where it does", ({ repo }) => {
  repo.write({ ".mcp.json": '{"mcpServers":{},}', "opencode.json": '{"model":"m",}' });
  expect(repo.run("setup", "claude")).toMatchObject({ status: 10, stderr: expect.stringContaining(".mcp.json") });
  expect([repo.read(".mcp.json"), repo.exists(".claude")]).toEqual(['{"mcpServers":{},}', false]);
  expect(repo.run("setup", "opencode").status).toBe(0);
});

test("a dry run does not print another server's token", ({ repo }) => {
  const token = ["ghp", "a1B2".repeat(9)].join("_");
  repo.write({ ".mcp.json": JSON.stringify({ mcpServers: { other: { env: { KEY: token } } } }) });
  const { stdout } = repo.run("setup", "claude", "--dry-run");
  expect(stdout).toContain("(masked GitHub token)");
  expect(stdout).not.toContain(token);
});

test("each host gets the skill where it reads it, and it stays while a host needs it", ({ repo }) => {
  const skills = () => SKILLS.filter((path) => repo.exists(path));
  repo.json("setup", "codex", "gemini");
  expect(skills()).toEqual([SKILLS[0]]);
  const [, header, body] = repo.read(SKILLS[0]).split("---\n");
  expect(parseYaml(header)).toEqual({ name: "handover", description: expect.stringContaining("majordomus") });
  expect(body.split("\n").length).toBeLessThan(50);
  repo.json("setup", "claude");
  repo.json("setup", "codex", "--remove");
  expect(skills()).toEqual(SKILLS);
  repo.json("setup", "gemini", "--remove");
  expect(skills()).toEqual([SKILLS[1]]);
  // With no host named it is also for those that we have no hooks for.
  repo.json("setup");
  expect(skills()).toEqual(SKILLS);
});

test("a skill that is not ours, or lies outside the project, stays as it is and stops nothing", ({ repo, sandbox }) => {
  const theirs = "---\nname: handover\n---\nRun majordomus my way.\n";
  repo.write({ [SKILLS[0]]: theirs, ".claude/keep": "" });
  symlinkSync(sandbox.home, repo.path(".claude/skills"));
  const { hosts, next_steps: steps } = repo.json("setup", "claude", "codex");
  expect(hosts).toEqual(["claude", "codex"]);
  expect(steps.join("\n")).toMatch(/skill was left out.*symbolic link[^]*skill was left out.*did not write/);
  repo.json("setup", "--remove");
  expect([repo.read(SKILLS[0]), sandbox.at("home").exists("handover")]).toEqual([theirs, false]);
});

test("setup and doctor give the command that adopts a note, until there is a record", ({ repo }) => {
  repo.write({ "Jo's handoff $1.md": note(), "handoff.py": "code", "HANDOVER.md": "", "sub/file": "" });
  const [{ code, remedy }] = findings(repo, { cwd: "sub" });
  expect(code).toBe("note_to_adopt");
  expect(repo.run("setup", "claude", { cwd: "sub" }).stdout).toContain(`run: ${remedy}\n`);
  expect(repo.exec(["sh", "-c", remedy], { cwd: "sub" }).status).toBe(0);
  expect(findings(repo)).toEqual([]);
  expect(repo.run("setup", "claude").stdout).not.toContain("--file");
});

test("doctor says when the hooks are turned off", ({ repo }) => {
  expect(findings(repo, { env: { MAJORDOMUS_HOOKS: "off" } })).toMatchObject([{ code: "hooks_on" }]);
  repo.git("config", "majordomus.hooks", "no");
  const [{ code, remedy }] = findings(repo);
  expect(code).toBe("hooks_off");
  repo.exec(["sh", "-c", remedy.split("`")[1]]);
  expect(findings(repo)).toEqual([]);
});

test("the modes that the shell tool leaves are no fault, but a readable record is", ({ repo }) => {
  const { path } = repo.handOver();
  for (const folder of [".ai/local", ".ai/local/state", HANDOVERS]) chmodSync(repo.path(folder), 0o775);
  chmodSync(repo.path(LEDGER), 0o644);
  expect(findings(repo)).toEqual([]);
  chmodSync(repo.path(path), 0o644);
  expect(repo.run("doctor").status).toBe(10);
  expect(repo.json("doctor", "--fix").findings).toEqual([]);
});
