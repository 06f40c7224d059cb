import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";
import { CLIENTS, connect, converse, occurrences, shell, signIn, type Client } from "./support/clients";

const NEXT = "Mend the zebra parser";
const REMINDER = "no handover covers it";
/** Due at once, and also in a run that is unattended. */
const EAGER = { MAJORDOMUS_REMIND_AFTER: "0.0001" };
const REMINDED = CLIENTS.filter((client) => client !== "opencode");
const edit = (repo: Repo) => ({ [repo.path("work.txt")]: "changed\n" });

describe.each(CLIENTS)("%s", (client) => {
  test("gets the note once, with our files in the project and in the user's settings, and again on resume", async ({
    repo,
  }) => {
    connect(client, repo);
    repo.json("setup", client, "--user");
    repo.handOver(note("fix it", "half done", NEXT));
    expect((await converse(client, repo)).requests.map((request) => occurrences(request, NEXT))).toEqual([1]);
    repo.handOver(note("fix it", "nearly done", "Feed the okapi"));
    expect(occurrences((await converse(client, repo, { resume: true })).requests[0], "Feed the okapi")).toBe(1);
    expect(repo.json("doctor")).toMatchObject({
      findings: [],
      hosts: expect.arrayContaining([{ host: client, set_up: ["project", "user"], last_run: expect.any(String) }]),
    });
  });

  test("gets the note of a linked worktree, and has the tools there, after setup --user alone", async ({ repo }) => {
    const linked = repo.worktree("linked", "-b", "other");
    signIn(client, repo, linked);
    repo.json("setup", client, "--user");
    repo.handOver(note("fix it", "half done", "Stay on main"));
    linked.handOver(note("fix it", "half done", NEXT));
    const [request] = (await converse(client, linked)).requests;
    expect([NEXT, "Stay on main"].map((text) => occurrences(request, text))).toEqual([1, 0]);
    expect(request).toContain("list_handovers");
  });

  test("without majordomus, makes one request and shows no hook error", async ({ repo, sandbox }) => {
    connect(client, repo);
    rmSync(join(sandbox.bin, "majordomus"));
    const { requests, stdout, stderr } = await converse(client, repo, { script: [{ edit: edit(repo) }], env: EAGER });
    expect(requests).toHaveLength(1);
    expect(stdout + stderr).not.toMatch(/not found: majordomus|majordomus: (command )?not found|hook.*(fail|error)/i);
  });

  test("leaves word of its changes, and of its last message", async ({ repo }) => {
    connect(client, repo);
    await converse(client, repo, { script: [{ edit: edit(repo), say: "The lexer is next." }] });
    expect(repo.run("briefing").stdout).toMatch(/work.txt.*majordomus continue/);
    expect(repo.run("continue").stdout).toContain("| The lexer is next.\nChanged: work.txt");
  });
});

describe.each(REMINDED)("%s", (client) => {
  test("is reminded exactly once, even if it changes more and writes no note", async ({ repo }) => {
    connect(client, repo);
    repo.json("setup", client, "--user");
    const more = { edit: { [repo.path("more.txt")]: "more" }, call: "get_briefing", input: {} };
    const { requests } = await converse(client, repo, { script: [{ edit: edit(repo) }, more], env: EAGER });
    expect(requests.map((request) => occurrences(request, REMINDER))).toEqual([0, 1, 1]);
  });
});

test.for(["claude", "codex"] as const)(
  "%s is not reminded in a run that it calls unattended",
  async (client, { repo }) => {
    connect(client, repo);
    // With the clock in the past the session is old enough, so only the host's word holds the reminder back.
    await converse(client, repo, { env: { MAJORDOMUS_NOW: "2020-01-01" } });
    const resumed = { resume: true, script: [{ edit: edit(repo) }] };
    expect((await converse(client, repo, resumed)).requests).toHaveLength(1);
    expect(
      (await converse(client, repo, { ...resumed, env: { MAJORDOMUS_REMIND_AFTER: "30" } })).requests,
    ).toHaveLength(2);
  },
);

test("a note written through each client's write_handover arrives in the next client", async ({ repo }) => {
  for (const client of CLIENTS) signIn(client, repo);
  repo.json("setup", ...CLIENTS);
  let previous: Client | undefined;
  for (const client of [...CLIENTS, CLIENTS[0]]) {
    const work = { edit: { [repo.path("work.txt")]: `after ${previous}` } };
    const write = { call: "write_handover", input: { note: note("relay", "running", `Take over from ${client}`) } };
    const isReminded = client !== "opencode";
    // A turn in which no tool ran has changed nothing. The delay lets a hook that the client does not wait for end.
    const change = [{ ...work, ...shell(client, "majordomus --version") }, { delay: 1500 }];
    const script = isReminded ? [...change, write] : [{ ...work, ...write }];
    const { requests } = await converse(client, repo, { script, env: EAGER });

    if (previous) expect(occurrences(requests[0], `Take over from ${previous}`), client).toBe(1);
    expect(requests[0], client).not.toMatch(/Cut off:|Since the note/);
    expect(
      requests.map((request) => occurrences(request, REMINDER)),
      client,
    ).toEqual(isReminded ? [0, 0, 1, 1] : [0, 0]);
    expect(repo.resolve().handover).toMatchObject({ note: write.input.note, agent: client });
    previous = client;
  }
});

test("Copilot is briefed and reminded through Claude Code's file alone", async ({ repo }) => {
  signIn("copilot", repo);
  repo.json("setup", "claude");
  repo.handOver(note("fix it", "half done", NEXT));
  const { requests } = await converse("copilot", repo, { script: [{ edit: edit(repo) }], env: EAGER });
  expect(requests.map((request) => [NEXT, REMINDER].map((text) => occurrences(request, text)))).toEqual([
    [1, 0],
    [1, 1],
  ]);
});

test.for(CLIENTS)("a briefing that fills its budget reaches %s whole", async (client, { repo }) => {
  connect(client, repo);
  repo.handOver(note("fix it", "žluťoučký <kůň> => a\n".repeat(2000), NEXT));
  const [request] = (await converse(client, repo)).requests;
  for (const part of [NEXT, "Cut to fit", "Otherwise leave that work alone"]) expect(request).toContain(part);
  expect(request).not.toMatch(/tokens truncated|Output too large/);
  expect(request).toContain(client === "gemini" ? "Your host has put &lt; and &gt; for" : "<kůň> => a");
});
