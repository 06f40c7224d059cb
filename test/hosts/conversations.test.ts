// Each conversation is known for itself, from its shell and over MCP.
import { existsSync } from "node:fs";
import { expect, vi } from "vitest";
import { note, test } from "../support/sandbox";
import { CLIENTS, connect, converse, create, occurrences, shell, type Client, type Step } from "./support/clients";
import { transcriptsOf } from "./support/read";

/** Enough to make each client compact its context. */
const OVERFULL = { claude: 990_000, codex: 260_000, gemini: 600_000, copilot: 125_000, opencode: 199_000 };
const SUMMARY = "<state_snapshot><summary>what went before</summary></state_snapshot>";
/** Gemini compacts only whole turns, and only the first 70% of the text. */
const LONG_ANSWER = Array.from({ length: 6000 }, (_, index) => `w${index}`).join(" ");

/** A turn in which the client compacts, and then goes on for long enough to be briefed again. */
function compacting(client: Client): Step[] {
  const call = { ...shell(client, "majordomus --version"), delay: 500 };
  // These two offer their tools to the summariser too.
  const summary = client === "claude" || client === "copilot" ? [{ when: "detailed summary", say: SUMMARY }] : [];
  return [...summary, { ...call, tokens: OVERFULL[client] }, call, call];
}

test.for(CLIENTS)(
  "two of %s at once in one checkout each get their own note after compaction",
  async (client, { repo, sandbox }) => {
    connect(client, repo);
    const notes = {
      a: note("the importer", "slow", "Profile the importer"),
      b: note("the help", "begun", "Translate the help"),
    };
    sandbox.at("repo").write({ "a.md": notes.a });
    const writes = {
      a: shell(client, "majordomus handover --file a.md"),
      b: { call: "write_handover", input: { note: notes.b } },
    };
    const flag = (name: string) => sandbox.at(".").path(name);
    const write = (own: "a" | "b", other: string) =>
      converse(client, repo, {
        prompt: `job ${own}`,
        script: [
          // Both are in a turn while either writes.
          { edit: { [flag(own)]: "" }, waitFor: flag(other), ...writes[own], delay: own === "b" ? 2500 : 0 },
          { edit: { [flag(`${own}-wrote`)]: "" }, waitFor: flag(`${other}-wrote`), say: LONG_ANSWER },
        ],
      });
    // Two that start in the same moment would both create OpenCode's database.
    const second = vi.waitUntil(() => existsSync(flag("a")), 100_000).then(() => write("b", "a"));
    await Promise.all([write("a", "b"), second]);
    expect(repo.json("handover", "--list").handovers).toMatchObject([{ agent: client }, { agent: client }]);
    expect(repo.json("board").threads).toHaveLength(2);

    const held = await transcriptsOf(client, repo);
    for (const [own, other] of [
      ["a", "Translate the help"],
      ["b", "Profile the importer"],
    ] as const) {
      const { id } = held.find(({ turns }) => turns[0].prompts[0].text === `job ${own}`)!;
      const { requests } = await converse(client, repo, { resume: id, script: compacting(client), aside: SUMMARY });
      const last = requests.at(-1)!;
      expect(last).toContain("what went before");
      expect(last).toMatch(new RegExp(`your own work so far.*User:\\\\n\\| job ${own}`));
      expect(last).toContain(`| ${notes[own].trim().split("\n").at(-1)}`);
      expect(requests.map((request) => occurrences(request, other))).toEqual(requests.map(() => 0));
    }
  },
);

test.for(["claude", "codex", "gemini", "copilot"] as const)(
  "after a resume %s has the note, and only once",
  async (client, { repo }) => {
    connect(client, repo);
    repo.handOver(note("fix it", "half done", "Mend the zebra parser"));
    await converse(client, repo);
    const { requests } = await converse(client, repo, { resume: true });
    expect(occurrences(requests[0], "Mend the zebra parser")).toBe(1);
  },
);

test("after EnterWorktree, Claude Code's write_handover stores the note on the worktree's branch", async ({ repo }) => {
  connect("claude", repo);
  repo.commit({});
  const script = [
    { call: "EnterWorktree", input: { name: "side" } },
    create("claude", repo.path(".claude/worktrees/side/a.txt")),
    { call: "write_handover", input: { note: note() } },
  ];
  await converse("claude", repo, { script, flags: ["EnterWorktree"] });
  const { handover } = repo.resolve({ cwd: ".claude/worktrees/side" });
  expect(handover).toMatchObject({ branch: "worktree-side", changed_files: ["a.txt"] });
  expect(repo.json("briefing").id).toBeNull();
});
