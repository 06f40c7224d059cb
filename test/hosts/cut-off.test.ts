// Work that changes hands with no note.
import { describe, expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";
import {
  CLIENTS,
  connect,
  converse,
  create,
  install,
  occurrences,
  shell,
  signIn,
  type Client,
  type Step,
} from "./support/clients";

const JOB = "Teach the zebra parser to count stripes";

const cutOff = (client: Client, repo: Repo) =>
  converse(client, repo, { prompt: JOB, script: [create(client, repo.path("zebra.txt")), { refuse: 429 }] });
/** Gives a hook that the client does not wait for the time to end. */
const pause = (client: Client): Step => shell(client, "majordomus --version");

describe.each(CLIENTS)("%s", (client) => {
  const next = CLIENTS[(CLIENTS.indexOf(client) + 1) % CLIENTS.length];

  test(`edits a file and meets its limit, and ${next} is told what was asked`, async ({ repo }) => {
    connect(client, repo);
    connect(next, repo);
    await cutOff(client, repo);
    repo.write({ "by-hand.txt": "the user's own" });
    const { briefing } = repo.json("briefing");
    // Gemini tells nobody why it stopped.
    expect(briefing).toContain(client === "gemini" ? "was interrupted" : "met a usage limit");
    expect(briefing).not.toContain("by-hand.txt");

    const [request] = (await converse(next, repo)).requests;
    expect(occurrences(request, "uncommitted: zebra.txt")).toBe(1);
    const [, id] = /majordomus continue ([\da-f]{8,})/.exec(request)!;
    install(repo, client);
    const told = await converse(client, repo, { command: ["majordomus", "continue", id] });
    expect(told.stdout).toContain(`| ${JOB}\n`);
  });
});

test("Codex is asked for a handover before its usage limit", async ({ repo }) => {
  connect("codex", repo);
  const headers = { "x-codex-primary-used-percent": "93", "x-codex-primary-window-minutes": "300" };
  const script = [1, 2, 3].map(() => ({ ...pause("codex"), headers, delay: 1000 }));
  const { requests } = await converse("codex", repo, { script });
  expect(occurrences(requests.at(-1)!, "93% of the usage limit")).toBe(1);
});

const SUBAGENTS = {
  claude: { call: "Agent", input: { description: "help", prompt: "SUB-JOB", subagent_type: "general-purpose" } },
  codex: { call: "spawn_agent", input: { message: "SUB-JOB" } },
  copilot: {
    call: "task",
    input: { description: "help", name: "h", prompt: "SUB-JOB", agent_type: "general-purpose" },
  },
  opencode: { call: "task", input: { description: "help", prompt: "SUB-JOB", subagent_type: "general" } },
};

test.for(["claude", "codex", "copilot", "opencode"] as const)(
  "what a sub-agent of %s edits is its parent's work, and its prompt is not the user's",
  async (client, { repo }) => {
    connect(client, repo);
    // In the background it edits after its parent has stopped.
    const edit = client === "codex" ? shell(client, "echo new > sub.txt") : create(client, repo.path("sub.txt"));
    const script = [SUBAGENTS[client], { ...edit, opening: "SUB-JOB", delay: 2500 }, { say: "ALPHA" }];
    // Only at a terminal does Codex outlive its turn.
    const keys = client === "codex" ? [{ said: "ALPHA", wait: 6000 }] : undefined;
    const args = keys && ["--dangerously-bypass-hook-trust", JOB];
    await converse(client, repo, { prompt: JOB, script, keys, args });
    expect(repo.json("board").threads).toHaveLength(1);
    const { turns } = repo.json("continue");
    expect(turns.flatMap(({ prompts }) => prompts)).toMatchObject([{ text: JOB }]);
    expect(turns.flatMap(({ files }) => files)).toEqual(["sub.txt"]);
  },
);

test("Claude Code is not reminded in plan mode, and is in the turn after it", async ({ repo }) => {
  connect("claude", repo);
  const env = { MAJORDOMUS_REMIND_AFTER: "0.0001" };
  const script = [{ edit: { [repo.path("a.txt")]: "changed" } }];
  const planned = await converse("claude", repo, { env, script, flags: ["--permission-mode", "plan"] });
  const after = await converse("claude", repo, { env, resume: true, flags: ["--permission-mode", "default"] });
  expect([planned, after].map(({ requests }) => occurrences(requests.at(-1)!, "no handover covers it"))).toEqual([
    0, 1,
  ]);
});

test.for(["claude", "codex"] as const)(
  "continue --from %s needs no set-up before the limit",
  async (client, { repo }) => {
    signIn(client, repo);
    await cutOff(client, repo);
    const { stdout } = repo.run("continue", "--from", client);
    for (const part of [`| ${JOB}\n`, "Changed: zebra.txt", "met a usage limit"]) expect(stdout).toContain(part);
  },
);

test.for(CLIENTS)("continue --in %s starts it on the work that was named", async (client, { repo }) => {
  connect(client, repo);
  install(repo, client);
  const { id } = repo.handOver(note("the parser", "half done", "Count the stripes"));
  repo.handOver(note("the help", "begun", "Translate the help"), "--new");
  const own = client === "codex" ? ["--", "--dangerously-bypass-hook-trust"] : [];
  const { requests } = await converse(client, repo, {
    command: ["majordomus", "continue", id, "--in", client, ...own],
    keys: [{ said: "ALPHA" }],
    script: [{ say: "ALPHA" }],
  });
  expect(requests[0]).toMatch(/Majordomus: run `majordomus continue \w+`/);
  expect(["Count the stripes", "Translate the help"].map((text) => occurrences(requests[0], text))).toEqual([1, 0]);
});

test("Codex's sandbox, which keeps it from .git, costs it neither the work that it took up nor its note's code", async ({
  repo,
  sandbox,
}) => {
  connect("codex", repo);
  repo.commit({});
  const older = repo.handOver(note("the parser", "half done", "Count the stripes"));
  repo.handOver(note("the help", "begun", "Translate the help"), "--new");
  sandbox.at(".").write({ "note.md": note("the zebra parser", "counts", "Test it") });
  const commands = [
    `majordomus continue ${older.id}`,
    "echo stripes > zebra.txt",
    "majordomus handover --file ../note.md",
  ];
  const { requests } = await converse("codex", repo, {
    script: commands.map((line) => ({ ...shell("codex", line), delay: 1500 })),
  });
  expect(requests.at(-1)).toContain("EROFS");
  expect(repo.json("handover", "--list").handovers[0]).toMatchObject({ agent: "codex", thread: older.thread });
  repo.git("clean", "-fdxq");
  expect(repo.json("briefing").briefing).toContain("majordomus restore");
  expect(repo.json("restore", "--thread", older.id).written).toEqual(["zebra.txt"]);
});
