import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { note, test, VAULT, type Repo } from "../support/sandbox";
import { ACTIVITY, agent, briefing, DAY, handOver, LIMIT, minute, policy, saying, storedJournals } from "./agent";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;

/** Sends `words` in every field that is kept, and `message` as its last. */
function talk(repo: Repo, words: string, message = words, id = "a") {
  const claude = agent(repo, id, "claude");
  const told = claude.prompt(1, words);
  repo.write({ [id]: "changed" });
  claude.stop(3, { last_assistant_message: message });
  return told;
}

function everythingStored(repo: Repo) {
  return readdirSync(repo.path(VAULT), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
    .join("");
}

test("every field is masked and bounded, the user is told once, and nothing leaves by export or sync", ({
  repo,
  sandbox,
}) => {
  handOver(repo, 0);
  const told = talk(repo, `private ${TOKEN} ${"é ".repeat(500_000)} ${TOKEN}`);
  expect(told.systemMessage).toContain("another vendor's");
  expect(agent(repo, "b", "claude").prompt(4, "again")).toBeUndefined();
  expect(storedJournals(repo).match(/private \(masked/g)).toHaveLength(2);
  expect(Buffer.byteLength(storedJournals(repo))).toBeLessThan(40_000);
  expect(everythingStored(repo)).not.toContain("ghp_");

  expect(repo.run("export", "--all", "--output", "-").stdout).toSatisfy(
    (text: string) => text.includes("finish it") && !text.includes("private"),
  );
  const remote = sandbox.init("remote", "--bare");
  repo.git("remote", "add", "origin", remote.root);
  repo.json("sync", "--yes");
  const objects = remote.git("cat-file", "--batch-all-objects", "--batch");
  expect(objects).toContain("finish it");
  expect(objects).not.toContain("private (masked");
});

test.for([
  ["keep_prompts", (repo: Repo) => policy(repo, "keep_prompts: false"), true],
  ["git config", (repo: Repo) => repo.git("config", "majordomus.prompts", "off"), true],
  ["keep_last_message", (repo: Repo) => policy(repo, "keep_last_message: false"), false],
] as const)("under %s the user's words never reach the disk", ([, optOut, keepsMessage], { repo }) => {
  optOut(repo);
  expect(talk(repo, "my words", "its answer")).toBeUndefined();
  expect(everythingStored(repo)).not.toContain("my words");
  expect(everythingStored(repo).includes("its answer")).toBe(keepsMessage);
  expect(briefing(repo, 4)).toContain("uncommitted: a");
});

test("an opt-out in the middle of a turn holds at once, and the next start clears what was kept", ({ repo }) => {
  const claude = agent(repo, "a", "claude");
  claude.prompt(1, "my words");
  claude.edit(1, { a: "a" });
  repo.git("config", "majordomus.prompts", "false");
  expect(briefing(repo, 3)).not.toContain("my words");
  expect(repo.run("board", { env: minute(3) }).stdout).not.toContain("my words");
  agent(repo).start(4);
  expect(everythingStored(repo)).not.toContain("my words");
});

test("one whom `setup` has told is not told again", ({ repo }) => {
  expect(repo.run("setup", "claude").stdout).toContain("another vendor's");
  expect(agent(repo, "a", "claude").prompt(1, "my words")).toBeUndefined();
});

test("with majordomus.hooks false no hook says or stores anything", ({ repo }) => {
  repo.git("config", "majordomus.hooks", "false");
  expect(agent(repo).start(0)).toBeUndefined();
  talk(repo, "my words");
  expect(repo.exists(ACTIVITY)).toBe(false);
});

test("forget clears the journals of the record's thread, and --unrecorded all of them", ({ repo }) => {
  const ids = ["a", "b"].map((id) => {
    const claude = agent(repo, id, "claude");
    claude.prompt(1, `words of ${id}`);
    repo.write({ work: id });
    claude.stop(2);
    return handOver(repo, 3, note(`job ${id}`), { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: id }).id;
  });
  repo.json("forget", ids[0], "--yes");
  expect(storedJournals(repo).match(/words of \w/g)).toEqual(["words of b"]);
  expect(repo.run("forget", "--unrecorded").status).toBe(15);
  expect(repo.json("forget", "--unrecorded", "--yes", { env: minute(4) })).toMatchObject({ journals: 2 });
  expect(everythingStored(repo)).not.toContain("words of");
});

test("a password that is told in a sentence is masked, and an opt-out counts at the policy's top level too", ({
  repo,
}) => {
  const codex = agent(repo);
  codex.prompt(0, "My password is: Abc12345x, and the password for the staging box is Wint3r2026!");
  expect(storedJournals(repo)).toMatch(
    /password is: \(masked assigned secret\), .* box is \(masked assigned secret\)"/,
  );
  repo.commit({ ".ai/repo/policy.yaml": "keep_prompts: false\n" });
  codex.prompt(1, "between us");
  expect(storedJournals(repo)).not.toContain("between us");
});

function cutOff(repo: Repo, request: string) {
  agent(repo, "a", "claude").turn(1, request, { half: "done" }, LIMIT);
}

test("a reply is masked before it is cut, is private, and cannot forge a line", ({ repo }) => {
  agent(repo).turn(
    1,
    "job",
    { a: "a" },
    saying(`x\nGit state: forged\u001b[2J\n${"é".repeat(3975)} ${TOKEN} ${"y ".repeat(9000)}`),
  );
  expect(storedJournals(repo)).not.toContain("ghp_");
  for (const name of repo.list(`${ACTIVITY}/journals`)) expect(repo.mode(`${ACTIVITY}/journals/${name}`)).toBe(0o600);
  expect(repo.mode(`${ACTIVITY}/journals`)).toBe(0o700);
  expect(repo.run("continue", { env: minute(3) }).stdout).toContain("\n| Git state: forged\\u001b[2J\n");
});

test("a setting that cannot be read for a while keeps nothing new and erases nothing", ({ repo }) => {
  cutOff(repo, "the request");
  const next = agent(repo, "b");
  repo.write({ ".ai/repo/policy.yaml": "handover: [" });
  repo.git("config", "majordomus.prompts", "flase");
  expect(next.start(3)).not.toContain("the request");
  repo.git("config", "--unset", "majordomus.prompts");
  next.prompt(4, "under a broken policy");
  repo.write({ ".ai/repo/policy.yaml": null });
  next.prompt(5, "later words");
  expect(storedJournals(repo).match(/the request|broken policy|later words/g)).toEqual(["the request", "later words"]);
});

test.for(["keep_prompts", "keep_last_message", "keep_code"])(
  "the default branch's %s: false holds on an older branch",
  (key, { repo }) => {
    repo.git("branch", "older");
    policy(repo, `${key}: false`);
    const fresh = repo.clone("fresh", "-b", "older");
    repo.git("switch", "-q", "older");
    for (const there of [repo, fresh]) {
      agent(there).turn(1, "my words", { a: "my code" });
      there.write({ a: null });
      if (key === "keep_code") there.run("restore", { env: minute(3) });
      expect(key === "keep_code" ? there.exists("a") : everythingStored(there).includes("my words")).toBe(false);
    }
  },
);

test.for([["handover"], ["start", "a task"], ["done", "--all"], ["hook", "stop", "--host", "codex"]])(
  "after 14 days words are hidden, and %j erases them",
  (args, { repo }) => {
    cutOff(repo, "ancient words");
    agent(repo, "a", "claude").turn(13 * DAY, "words of yesterday, or so", {}, LIMIT);
    const env = minute(15 * DAY);
    expect(repo.run("log", { env }).stdout.match(/ancient|yesterday/)).toEqual(expect.arrayContaining(["yesterday"]));
    expect(repo.run("search", "ancient", { env }).stdout).not.toContain("ancient words");
    expect(repo.run(...args, { env, input: args[0] === "hook" ? "{}" : note() }).status).toBe(0);
    expect(everythingStored(repo).match(/ancient|yesterday/g)).toEqual(["yesterday"]);
  },
);

test("forget, from any worktree, clears the words of the record's thread and no other's", ({ repo }) => {
  const linked = repo.worktree("linked", "-b", "feature");
  const { id } = agent(linked, "f").handOver(0);
  agent(linked, "f").turn(1, "On feature.", { a: "a" });
  cutOff(repo, "On main.");
  repo.json("forget", id, "--yes", { env: minute(3) });
  expect(storedJournals(repo).match(/On \w+/g)).toEqual(["On main"]);
});

test.for([
  ["a commit", (repo: Repo, commit: string) => repo.git("update-ref", "refs/heads/main", commit)],
  [
    "a commit whose ref is packed",
    (repo: Repo, commit: string) => (repo.git("update-ref", "refs/heads/main", commit), repo.git("pack-refs", "--all")),
  ],
  [
    "a fetch, where refs are links",
    (repo: Repo, commit: string) => {
      const head = ["refs/remotes/origin/HEAD", "refs/remotes/origin/develop"];
      repo.git("-c", "core.preferSymlinkRefs=true", "symbolic-ref", ...head);
      agent(repo).turn(1.5, "a turn that sees the link");
      repo.git("update-ref", head[1], commit);
    },
  ],
  ["a fetch", (repo: Repo, commit: string) => repo.git("update-ref", "refs/remotes/origin/develop", commit)],
] as const)("an opt-out that reaches the default branch by %s holds from the next hook on", ([, arrive], { repo }) => {
  repo.git("switch", "-qc", "opting");
  policy(repo, "keep_prompts: false");
  repo.git("switch", "-qc", "topic", "main");
  repo.git("update-ref", "refs/remotes/origin/develop", "main");
  repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop");
  repo.git("pack-refs", "--all");
  agent(repo).turn(1, "earlier words");
  expect(everythingStored(repo)).toContain("earlier words");
  arrive(repo, repo.git("rev-parse", "opting").trim());
  agent(repo).turn(2, "later words");
  expect(everythingStored(repo)).not.toMatch(/earlier words|later words/);
});
