import { cpSync, statSync } from "node:fs";
import { basename } from "node:path";
import { expect } from "vitest";
import { locateStore } from "../../src/store/workspace";
import { vaultFolder } from "../../src/store/vault";
import { putInVault } from "../../src/store/vault";
import { HANDOVERS, note, test, VAULT, type Repo } from "../support/sandbox";
import { before, KILL, unprivileged, withMode } from "./conditions";
import { pathsUnder, vaultCopy } from "./inspect";

// In two parts, so that no scanner takes this file for a leak.
const TOKEN = "ghp_" + "q7Zr2LmX9vKc4TnB8wYd1HsF6jPa3EuG5oRi";
const SECRET = note("fix it", `the token is ${TOKEN}`);

function filesWithToken(repo: Repo) {
  const files = pathsUnder(repo, "..").filter(
    (path) => !path.startsWith("../bin/") && statSync(repo.path(path)).isFile(),
  );
  return files.filter((path) => repo.read(path).includes(TOKEN));
}

test("a likely secret gets a warning with its line and never its value, and is stored all the same", ({ repo }) => {
  const ran = repo.run("handover", { input: SECRET });
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("likely secret on line 4 (GitHub token)") });
  expect(ran.stderr).not.toContain(TOKEN.slice(4, 12));
  expect(repo.read(ran.stdout.trim())).toContain(SECRET);

  repo.json("forget", /`majordomus forget (\w+)`/.exec(ran.stderr)![1], "--yes");
  expect(filesWithToken(repo)).toEqual([]);
});

test("forget removes every copy: other worktrees', one that doctor set aside, and killed writers' drafts", ({
  repo,
}) => {
  const kept = repo.handOver();
  const side = repo.worktree("side");
  const { id, path } = repo.handOver(SECRET);
  repo.write({ [path]: `${repo.read(path)}more\n` });
  repo.json("doctor", "--fix");
  side.run("handover", { input: SECRET, ...before(repo, "linkSync", HANDOVERS, KILL) });
  cpSync(repo.path(path), side.path(path));
  repo.write({ [path]: `${repo.read(path)}again\n` });
  repo.run("doctor", "--fix", before(repo, "renameSync", "set-aside", KILL));
  expect(filesWithToken(repo)).toHaveLength(6);

  expect(repo.run("forget", id, "--yes")).toMatchObject({ status: 0, stdout: `forgot ${id}\n`, stderr: "" });
  expect(filesWithToken(repo)).toEqual([]);
  expect(repo.resolve().handover.id).toBe(kept.id);
});

test("a forgotten record never comes back, by catching up or by arriving", ({ repo }) => {
  const { id, path } = repo.handOver(SECRET);
  const bytes = Buffer.from(repo.read(path));
  repo.json("forget", path, "--yes");
  repo.write({ [path]: bytes });
  expect(repo.resolve().handover).toBeNull();
  expect(repo.read(repo.handOver().path)).not.toContain("previous:");
  expect(JSON.parse(repo.run("doctor", "--fix", "--json").stdout).findings).toMatchObject([{ code: "forgotten_copy" }]);

  const store = locateStore(repo.root, repo.path(".git"), () => {});
  expect(putInVault(store, vaultFolder(store, "imported"), [{ name: basename(path), bytes }])).toEqual([]);
  expect(filesWithToken(repo)).toEqual([`../repo/${path}`]);
  repo.json("forget", id, "--yes");
  expect(filesWithToken(repo)).toEqual([]);
});

test("a record that is forgotten while it is being copied to the vault does not stay there", ({ repo }) => {
  const { id, path } = repo.handOver(SECRET);
  repo.write({ [VAULT]: null });
  const forgetNow = `require("node:child_process").execFileSync("majordomus", ["forget", "${id}", "--yes"],
    { env: { ...process.env, NODE_OPTIONS: "" } });`;
  repo.handOver(note(), before(repo, "linkSync", vaultCopy(path), forgetNow));
  expect(filesWithToken(repo)).toEqual([]);
});

test("the next write finishes a forget that was killed", ({ repo }) => {
  const { id } = repo.handOver(SECRET);
  expect(repo.run("forget", id, "--yes", before(repo, "unlinkSync", id, KILL)).signal).toBe("SIGKILL");
  expect([repo.resolve().handover, filesWithToken(repo).length]).toEqual([null, 2]);
  repo.handOver();
  expect(filesWithToken(repo)).toEqual([]);
});

test("the vault takes no name that leads out of its folder", ({ repo }) => {
  const store = locateStore(repo.root, repo.path(".git"), () => {});
  const items = [{ name: "../../../hooks/planted.md", bytes: Buffer.from("") }];
  expect(() => putInVault(store, vaultFolder(store, "imported"), items)).toThrow("cannot be the name of a record");
});

test("without a terminal forget needs --yes, whatever stdin says", ({ repo }) => {
  const { id, path } = repo.handOver();
  const ran = repo.run("forget", id, { input: "y\n" });
  expect(ran).toMatchObject({ status: 15, stderr: expect.stringContaining("--yes") });
  expect(repo.resolve().handover.path).toBe(path);
});

test("on a terminal forget asks first", ({ repo }) => {
  const { id, path } = repo.handOver();
  const refused = repo.onTerminal(`majordomus forget ${id}`, { input: "\n" });
  expect(refused).toMatchObject({ status: 15, stdout: expect.stringContaining("Remove 1 record for good? [y/N]") });
  expect(repo.exists(path)).toBe(true);
  expect(repo.onTerminal(`majordomus forget ${id}`, { input: "y\n" }).status).toBe(0);
  expect(repo.exists(path)).toBe(false);
});

test("several records go at once, and none if one of them does not exist", ({ repo }) => {
  const [first, second] = [repo.handOver(), repo.json("done")];
  expect(repo.run("forget", first.id, "README.md", "--yes").status).toBe(12);
  expect(repo.json("handover", "--list").handovers).toHaveLength(2);
  repo.json("forget", first.id.slice(-16, -6), second.path, "--yes");
  expect(repo.json("handover", "--list").handovers).toEqual([]);
  expect(repo.json("doctor").findings).toEqual([]);
});

test("forget says when git still holds the text", ({ repo }) => {
  const { id, path } = repo.handOver();
  repo.git("add", "-f", path);
  expect(repo.run("forget", id, "--yes").stderr).toContain("index and history still hold its text");
});

test("a copy that cannot be removed is named, and does not save the others", ({ repo }) => {
  const { id, path } = repo.handOver(SECRET);
  const run = unprivileged(repo);
  const ran = withMode(repo.path(`${VAULT}/records/written`), 0o500, () => run(["forget", id, "--yes"]));
  expect(ran).toMatchObject({ status: 13, stderr: expect.stringContaining(vaultCopy(path)) });
  expect(repo.exists(path)).toBe(false);
  expect(run(["forget", id, "--yes"]).status).toBe(0);
  expect(filesWithToken(repo)).toEqual([]);
});

test("where the marker cannot be written, nothing is removed", ({ repo }) => {
  const { id, path } = repo.handOver();
  const run = unprivileged(repo);
  expect(withMode(repo.path(VAULT), 0o500, () => run(["forget", id, "--yes"])).status).toBe(13);
  expect([repo.exists(path), repo.exists(vaultCopy(path))]).toEqual([true, true]);
});
