// `continue --in claude,codex` with stand-ins for the hosts. test/hosts/relay.test.ts has the real ones.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { note, test, type Repo } from "../support/sandbox";
import { conversation } from "./claude.mjs";

const RELAY = ["continue", "--in", "claude,codex"];
const STAY = "setTimeout(() => {}, 20_000)";
const LEAVE = "setTimeout(() => process.exit(3), 2200)";

function program(repo: Repo, name: string, script: string) {
  repo.sandbox.at("bin").write({ [name]: script });
  chmodSync(join(repo.sandbox.bin, name), 0o755);
}

/** Claude Code is a launcher whose child runs `code`. Codex prints its arguments, and what its prompt leads to. */
function hosts(repo: Repo, code: string) {
  const head = `import { conversation } from "${join(__dirname, "claude.mjs")}"; import * as fs from "node:fs";
    const talk = (options) => conversation(process.env.HOME, process.cwd(), options);
    fs.writeFileSync("../pid", String(process.pid)); console.log("claude", JSON.stringify(process.argv.slice(2)));`;
  repo.write({ "../claude.mjs": `${head}\n${code}` });
  program(repo, "claude", '#!/bin/sh\nnode ../claude.mjs "$@"\nexit $?\n');
  program(repo, "codex", '#!/bin/sh\necho "codex $# $*"\n$(echo "$1" | cut -d\\` -f2)\nexit 7\n');
}

const isAlive = (repo: Repo) => /^[^Z]/.test(repo.exec(["ps", "-o", "stat=", "-p", repo.read("../pid")]).stdout);

test("at a limit the host is ended, its child too, and the next gets the work but not the arguments", ({ repo }) => {
  hosts(repo, `talk().prompt("Count the zebras").edit("a.txt").limit(); ${STAY}`);
  const { status, stdout } = repo.run(...RELAY, "--", "--permission-mode", "auto");
  expect(stdout).toMatch(/^claude \["--permission-mode","auto"\]\ncodex 1 Majordomus: run [^]*\| Count the zebras/);
  expect([status, isAlive(repo)]).toEqual([7, false]);
});

test("a limit that comes before the host has read its work still hands that work on", ({ repo }) => {
  const { id } = repo.handOver(note("the parser", "half done", "Count the stripes"));
  repo.handOver(note("the help"), "--new");
  hosts(repo, `talk().prompt(process.argv[2]).limit(); process.exit(1)`);
  expect(repo.run(...RELAY, id).stdout).toMatch(/codex 1 [^]*Count the stripes[^]*met a usage limit/);
});

test("an ordinary exit ends the relay with its status, and so does one after a resumed conversation's old limit", ({
  repo,
}) => {
  conversation(repo.sandbox.home, repo.root, { id: "old", ago: 90 }).prompt("one").limit();
  hosts(repo, `fs.utimesSync(talk({ id: "old" }).path, new Date(), new Date()); ${LEAVE}`);
  expect(repo.run(...RELAY, "--", "--continue")).toMatchObject({
    status: 3,
    stdout: expect.not.stringContaining("codex"),
  });
});

test("the limit of the same host in another terminal is no reason to switch", async ({ repo }) => {
  const earlier = conversation(repo.sandbox.home, repo.root).prompt("an earlier one");
  hosts(
    repo,
    `talk().prompt("mine").reply("resting"); setTimeout(() => fs.writeFileSync("../seen", ""), 1200);
    setInterval(() => fs.existsSync("../limited") && ${LEAVE}, 100)`,
  );
  const running = repo.start(...RELAY);
  await vi.waitUntil(() => repo.exists("../seen"), 20_000);
  earlier.limit();
  conversation(repo.sandbox.home, repo.root).prompt("a later one").limit();
  repo.write({ "../limited": "" });
  expect(await running).toMatchObject({ status: 3, stdout: expect.not.stringContaining("codex") });
});

test("at a terminal it follows the user into a new conversation, and puts the terminal right", ({ repo }) => {
  hosts(
    repo,
    `(await import("node:child_process")).execSync("stty raw -echo", { stdio: "inherit" }); console.log("\\x1b[?1049h");
    talk().prompt("before clear").reply("ok"); setTimeout(() => talk().prompt("after clear").limit(), 1500); ${STAY}`,
  );
  const { stdout } = repo.onTerminal(`stty -g > ../before; majordomus ${RELAY.join(" ")}; stty -g > ../after`);
  expect(stdout).toMatch(/\[\?1049h[^]*\[\?1049l[^]*\[\?2004l[^]*going on in Codex[^]*\| after clear/);
  expect(repo.read("../after")).toBe(repo.read("../before"));
});

test("Ctrl-C ends it, even at a limit", async ({ repo }) => {
  hosts(repo, `process.on("SIGTERM", () => fs.writeFileSync("../ending", "")); talk().prompt("one").limit(); ${STAY}`);
  const running = repo.start(...RELAY);
  await vi.waitUntil(() => repo.exists("../ending"), 20_000);
  running.child.kill("SIGINT");
  process.kill(Number(repo.read("../pid")), "SIGINT");
  expect(await running).toMatchObject({ status: 130, stdout: expect.not.stringContaining("codex") });
});

test("OpenCode's limit is known from its hook, and after the last host the first reset is named", ({ repo }) => {
  hosts(repo, `talk().prompt(process.argv[2]).limit(4102444800); ${STAY}`);
  const hook = (event: string, more: object) =>
    `echo '${JSON.stringify({ session_id: "one", cwd: repo.root, ...more })}' | majordomus hook ${event} --host opencode`;
  const lines = [hook("prompt", { parts: [{ text: "one" }] }), hook("stop", { error: { statusCode: 429 } })];
  program(repo, "opencode", `#!/bin/sh\n${lines.join("\n")}\nexec sleep 20\n`);
  expect(repo.run("continue", "--in", "opencode,claude")).toMatchObject({
    status: 15,
    stderr: expect.stringMatching(/going on in Claude Code[^]*Claude Code's resets first, at 2100-01-01T00:00:00Z/),
  });
});

test("a host that is not installed is named before any starts", ({ repo }) => {
  hosts(repo, "");
  const refused = repo.run("continue", "--in", "claude,gemini", { env: { PATH: repo.sandbox.bin } });
  expect(refused).toMatchObject({ status: 12, stdout: "", stderr: expect.stringContaining("Gemini CLI is not") });
});
