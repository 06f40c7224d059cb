// The built commands on Windows itself, or under Wine by wine.sh. All but the last few tests also suit macOS, whose
// file system ignores case too. It uses Node's own runner, because vitest's native parts are installed for one system.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { after, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../../dist/majordomus.js", import.meta.url));
const STATE = ".ai/local/state";
const scratch = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "majordomus test é ")));
after(() => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));

const SYSTEM_VARIABLES = /^(?:path|pathext|systemroot|windir|comspec|te?mp|tmpdir|wine\w*)$/i;
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => SYSTEM_VARIABLES.test(name))),
  HOME: scratch,
  USERPROFILE: scratch,
  USERNAME: "tester",
  GIT_CONFIG_NOSYSTEM: "1",
};
const PATH_KEY = Object.keys(env).find((name) => /^path$/i.test(name));
const onPath = (folder) => ({ [PATH_KEY]: folder + delimiter + env[PATH_KEY] });
fs.writeFileSync(
  join(scratch, ".gitconfig"),
  "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n[core]\nautocrlf = true\n",
);

const note = (objective) => `# Objective\r\n${objective}\r\n# Current State\r\nhalf\r\n# Next Action\r\nfinish\r\n`;

function folder(name) {
  const root = join(scratch, name);
  const exec = (program, args, { input = "", env: more } = {}) =>
    spawnSync(program, args, { cwd: root, env: { ...env, ...more }, input, encoding: "utf8", timeout: 100_000 });
  const succeeded = ({ status, stdout, stderr, error }) => {
    assert.equal(status, 0, `${error ?? ""}${stderr}${stdout}`);
    return stdout;
  };
  const self = {
    root,
    path: (file) => join(root, file),
    read: (file) => fs.readFileSync(join(root, file), "utf8"),
    write(files) {
      for (const [file, text] of Object.entries(files)) {
        fs.mkdirSync(dirname(join(root, file)), { recursive: true });
        fs.writeFileSync(join(root, file), text);
      }
    },
    git: (...args) => succeeded(exec("git", args)).trim(),
    run: (args, options) => exec(process.execPath, [BIN, ...args], options),
    say: (args, options) => succeeded(self.run(args, options)),
    json: (args, options) => JSON.parse(self.say([...args, "--json"], options)),
    handOver: (objective, ...flags) => self.json(["handover", ...flags], { input: note(objective) }),
    resolve: () => self.json(["handover", "--resolve"]),
    /** Resolves to the exit status. */
    async start(args, input) {
      const child = spawn(process.execPath, [BIN, ...args], { cwd: root, env, stdio: ["pipe", "ignore", "inherit"] });
      child.stdin.end(input);
      return (await once(child, "exit"))[0];
    },
  };
  return self;
}

let repositories = 0;
function repository() {
  const repo = folder(`repo ${repositories++}`);
  repo.write({ "src/a.txt": "one\r\n", "src/b.txt": "one\r\n" });
  repo.git("init", "-q");
  repo.git("add", "-A");
  repo.git("commit", "-qm", "first");
  return repo;
}

test("a task's notes are written, given, found, closed and forgotten", () => {
  const repo = repository();
  repo.say(["init"]);
  const task = repo.json(["start", "the login", "--scope", join(repo.root, "src", "auth")]);
  assert.deepEqual(task.scope, ["src/auth"]);
  repo.write({ "src/a.txt": "two\r\n" });
  const { id, path, task_id } = repo.handOver("Größe ändern", "--verify", "exit 3");
  assert.equal(task_id, task.id);
  assert.match(path, /^\.ai\/local\/state\/handovers\//);

  repo.write({ "src/b.txt": "two\r\n" });
  const { handover, drift } = repo.resolve();
  assert.deepEqual([handover.id, handover.git_state, handover.verify_exit], [id, "exact", 3]);
  assert.equal(handover.changed_blobs[0], repo.git("hash-object", "src/a.txt"));
  assert.deepEqual([drift.work, drift.files.map((file) => file.path)], ["present", ["src/b.txt"]]);
  for (const args of [["briefing"], ["search", "größe"], ["show", id]]) {
    assert.match(repo.say(args), /Größe ändern/, args.join(" "));
  }
  assert.ok(repo.say(["handover", "--list"]).includes(id));
  assert.match(repo.say(["board"]), /main .*exact/);
  repo.say(["board", "--html", join(scratch, "board.html")]);
  repo.say(["done"]);
  assert.deepEqual(
    repo.json(["doctor"]).findings.filter(({ severity }) => severity === "fault"),
    [],
  );
  repo.say(["forget", id, "--yes"]);
  assert.equal(repo.run(["show", id]).status, 12);
});

test("a note outlives its worktree, under a branch name that no file could have", () => {
  const repo = repository();
  const tree = folder("linked");
  repo.git("worktree", "add", "-q", "-b", "feat/größe", tree.root);
  const { id } = tree.handOver("in the worktree");
  assert.match(repo.say(["board"]), /feat\/größe .*linked/);
  repo.git("worktree", "remove", "--force", tree.root);
  repo.git("switch", "-q", "feat/größe");
  assert.equal(repo.resolve().handover.id, id);
});

test("a branch that is checked out in another case keeps its notes", () => {
  const repo = repository();
  repo.git("switch", "-qc", "feat/x");
  const { id } = repo.handOver("lower case");
  repo.git("switch", "-q", "main");
  repo.git("checkout", "-q", "FEAT/X");
  assert.equal(repo.git("symbolic-ref", "HEAD"), "refs/heads/FEAT/X");
  assert.equal(repo.resolve().handover?.id, id);
  repo.handOver("lower case");
  assert.equal(repo.resolve().handover.branch, "feat/x");
});

test("a packed branch keeps its name when another has made its folder in another case", () => {
  const repo = repository();
  repo.git("switch", "-qc", "feat/x");
  const { id } = repo.handOver("packed");
  repo.git("pack-refs", "--all");
  repo.git("branch", "Feat/y");
  repo.git("commit", "-q", "--allow-empty", "-m", "loose again");
  assert.equal(repo.resolve().handover?.id, id);
});

test("a worktree that is reached in another case is the same worktree", () => {
  const repo = repository();
  const task = repo.json(["start", "one"]);
  repo.handOver("here");
  const shouted = folder(repo.root.slice(scratch.length + 1).toUpperCase());
  assert.equal(shouted.resolve().handover.match, "same_worktree_same_branch");
  assert.equal(shouted.handOver("here").task_id, task.id);
});

test("restore puts back edits, new files and deletions, byte for byte", () => {
  const repo = repository();
  repo.write({ "src/a.txt": "one\r\ntwo\r\n", "new/é.bin": "\0\r\n\n" });
  fs.rmSync(repo.path("src/b.txt"));
  repo.handOver("uncommitted");
  const status = repo.git("status", "--porcelain");
  repo.git("reset", "-q", "--hard");
  repo.git("clean", "-qfdx");
  assert.equal(repo.resolve().drift.work, "missing");
  repo.say(["restore"]);
  assert.deepEqual([repo.read("src/a.txt"), repo.read("new/é.bin")], ["one\r\ntwo\r\n", "\0\r\n\n"]);
  assert.equal(repo.git("status", "--porcelain"), status);
});

test("restore merges onto a base that has moved, and keeps the line ends", () => {
  const repo = repository();
  const lines = (first, last) => [first, 2, 3, 4, 5, last, ""].join("\r\n");
  repo.write({ "src/a.txt": lines(1, 6) });
  repo.git("commit", "-qam", "longer");
  repo.write({ "src/a.txt": lines("mine", 6) });
  const { id } = repo.handOver("uncommitted");
  repo.write({ "src/a.txt": lines(1, "theirs") });
  repo.git("commit", "-qam", "moved on");
  repo.say(["restore", id]);
  assert.equal(repo.read("src/a.txt"), lines("mine", "theirs"));
});

function twoClones() {
  const [a, b, remote] = [repository(), folder(`clone ${repositories}`), folder(`remote ${repositories}.git`)];
  a.git("init", "-q", "--bare", remote.root);
  a.git("remote", "add", "origin", remote.root);
  a.git("push", "-q", "origin", "main");
  a.git("clone", "-q", remote.root, b.root);
  return [a, b];
}

test("sync carries notes both ways, and what was forgotten", () => {
  const [a, b] = twoClones();
  const first = a.handOver("from a");
  a.say(["sync", "--yes"]);
  b.say(["sync", "--yes"]);
  assert.equal(b.resolve().handover.id, first.id);
  const second = b.handOver("from b");
  b.say(["forget", first.id, "--yes"]);
  b.say(["sync", "--yes"]);
  a.say(["sync", "--yes"]);
  assert.deepEqual(
    a.json(["handover", "--list"]).handovers.map(({ id }) => id),
    [second.id],
  );
});

test("sync --auto sends a note from a process that outlives the command", async () => {
  const [a, b] = twoClones();
  a.handOver("first");
  a.say(["sync", "--auto", "on", "--yes"]);
  const refs = () => b.git("ls-remote", "origin");
  const before = refs();
  const { id } = a.handOver("first");
  for (let tries = 0; tries < 100 && refs() === before; tries++) await sleep(500);
  b.say(["sync", "--yes"]);
  assert.equal(b.resolve().handover.id, id);
});

test("sync --code brings uncommitted work to another clone", () => {
  const [a, b] = twoClones();
  a.write({ "src/a.txt": "one\r\ntwo\r\n", "new.txt": "new\r\n" });
  a.handOver("travelling");
  a.say(["sync", "--code", "--yes"]);
  b.say(["sync", "--yes"]);
  b.say(["restore"]);
  assert.deepEqual([b.read("src/a.txt"), b.read("new.txt")], ["one\r\ntwo\r\n", "new\r\n"]);
});

test("export and import carry a note in a file", () => {
  const [a, b] = twoClones();
  const { id } = a.handOver("in a file");
  const file = join(scratch, "notes.json");
  a.say(["export", "--output", file]);
  b.say(["import", file]);
  assert.equal(b.resolve().handover.id, id);
});

test("the hooks brief an agent on its predecessor's work, from payloads with byte order marks", () => {
  const repo = repository();
  const hook = (event, session_id, more) => {
    const input = `\ufeff\ufeff${JSON.stringify({ session_id, cwd: repo.root, ...more })}`;
    return repo.say(["hook", event, "--host", "claude"], { input });
  };
  repo.handOver("for the next agent");
  assert.match(hook("start", "one"), /for the next agent/);
  hook("prompt", "one", { prompt: "rename the button" });
  repo.write({ "src/b.txt": "two\r\n" });
  hook("stop", "one", { last_assistant_message: "half of it is renamed" });
  const [, id] = /uncommitted: src\/b.txt; .*? continue (\w+)/.exec(hook("start", "two"));
  assert.match(repo.say(["continue", id]), /rename the button[^]*half of it is renamed/);
});

test("the MCP server answers over a pipe", () => {
  const repo = repository();
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const messages = [
    { id: 1, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name: "write_handover", arguments: { note: note("by MCP") } } },
  ];
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n`).join("");
  repo.say(["mcp"], { input });
  assert.match(repo.resolve().handover.note, /by MCP/);
});

test("writers at once all succeed", async () => {
  const repo = repository();
  repo.say(["start", "busy"]);
  const statuses = await Promise.all([1, 2, 3, 4].map(() => repo.start(["handover"], note("the same work"))));
  assert.deepEqual(statuses, [0, 0, 0, 0]);
  assert.equal(repo.json(["handover", "--list"]).handovers.length, 4);
});

describe("on Windows alone", { skip: process.platform !== "win32" }, () => {
  test("a git.exe in the project is never run", () => {
    const repo = repository();
    repo.handOver("safe");
    // Any program but git would fail these commands.
    fs.copyFileSync(join(env.SystemRoot ?? env.SYSTEMROOT, "System32/hostname.exe"), repo.path("git.exe"));
    const input = JSON.stringify({ session_id: "one", cwd: repo.root });
    for (const more of [{}, onPath("."), onPath("")]) {
      assert.match(repo.say(["hook", "start", "--host", "claude"], { input, env: more }), /safe/);
    }
  });

  test("a program is found and run through a .cmd file, as npm installs them", () => {
    const [repo, tools] = [repository(), folder("tools")];
    tools.write({ "claude.cmd": "@echo off\r\n", "majordomus.cmd": "@echo off\r\n" });
    const printed = repo.say(["setup"], { env: onPath(tools.root) });
    assert.ok(fs.existsSync(repo.path(".claude/settings.json")), printed);
    assert.doesNotMatch(printed, /Put majordomus on PATH/);
  });

  test("a personal set-up starts the MCP server with no PATH, leaves nothing to commit, and is undone", () => {
    const repo = repository();
    repo.say(["setup", "claude", "opencode", "--local"]);
    assert.equal(repo.git("status", "--porcelain"), "");
    const { projects } = JSON.parse(fs.readFileSync(join(scratch, ".claude.json"), "utf8"));
    const { command, args } = projects[repo.root.replaceAll("\\", "/")].mcpServers.majordomus;
    const input = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';
    const served = spawnSync(command, args, { cwd: repo.root, env: { ...env, [PATH_KEY]: "" }, input });
    assert.match(served.stdout.toString(), /"result"/);
    assert.deepEqual(repo.json(["doctor"]).findings, []);
    repo.say(["setup", "--local", "--remove"]);
    assert.deepEqual(fs.readdirSync(repo.root).sort(), [".git", "src"]);
    assert.ok(!fs.existsSync(join(scratch, ".claude.json")));
  });

  test("continue --in starts a host's .cmd file from PATH, with its arguments whole, and not the project's", () => {
    const [repo, tools] = [repository(), folder("host")];
    repo.handOver("go on");
    repo.write({ "claude.cmd": "@exit /b 9\r\n" });
    tools.write({
      "claude.cmd": '@node "%~dp0host.js" %*\r\n',
      "host.js": "console.log(JSON.stringify(process.argv.slice(2))); process.exit(7);",
    });
    const ran = repo.run(["continue", "--in", "claude", "--", "--name", "a & b"], { env: onPath(tools.root) });
    assert.equal(ran.status, 7, ran.stderr);
    const words = JSON.parse(ran.stdout);
    assert.ok(words.includes("a & b") && words.some((word) => /majordomus.js continue \w+`/.test(word)), ran.stdout);
  });

  test("a file that a reader holds open is replaced once it lets go", async () => {
    const repo = repository();
    repo.say(["start", "held"]);
    const reader = fs.openSync(repo.path(`${STATE}/current.yaml`), "r");
    const ended = repo.start(["handover", "--close"], note("closing"));
    const isReplacing = () => fs.readdirSync(repo.path(STATE)).some((name) => name.startsWith(".pending-"));
    let status;
    void ended.then((code) => (status = code));
    while (status === undefined && !isReplacing()) await sleep(10);
    await sleep(500);
    fs.closeSync(reader);
    assert.equal(await ended, 0);
    assert.match(repo.read(`${STATE}/current.yaml`), /outcome: handed_over/);
  });
});
