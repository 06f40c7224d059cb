// The readers, on what the real clients write.
import { describe, expect } from "vitest";
import { note, test } from "../support/sandbox";
import { CLIENTS, connect, converse, create, occurrences, shell, signIn, type Step } from "./support/clients";
import { programOf } from "./support/install.mjs";
import { transcriptsOf } from "./support/read";

const JOB = "Count the zebras";
const ASKED = [{ kind: "prompt", text: JOB }];

describe.each(CLIENTS)("%s", (client) => {
  test("a script's conversation that began above the repository is found, and a passing 429 does not end it", async ({
    repo,
    sandbox,
  }) => {
    const above = sandbox.at(".");
    signIn(client, repo, above);
    const script: Step[] = [create(client, repo.path("a.txt")), { refuse: 429, isPassing: true }, { say: "ALPHA" }];
    await converse(client, above, { prompt: JOB, script, flags: client === "codex" ? ["--skip-git-repo-check"] : [] });
    const [{ turns, isScripted, tail }] = await transcriptsOf(client, repo);
    expect(turns).toMatchObject([{ prompts: ASKED, edited: [repo.path("a.txt")], ending: "done" }]);
    expect(tail?.ending).toBe(client === "opencode" ? undefined : "done");
    // Gemini and Copilot note no difference.
    expect(isScripted).toBe(client !== "gemini" && client !== "copilot");
  });

  test("our briefing and reminder are not the user's words, and the thread that it continued is known", async ({
    repo,
  }) => {
    connect(client, repo);
    const { id } = repo.handOver(note());
    const script: Step[] = [
      {
        ...shell(client, `majordomus continue ${id}`),
        edit: { [repo.path("work.txt")]: "changed" },
      },
      { say: "ALPHA" },
      { say: "BETA" },
    ];
    await converse(client, repo, { prompt: JOB, script, env: { MAJORDOMUS_REMIND_AFTER: "0.0001" } });
    const [{ turns }] = await transcriptsOf(client, repo);
    const reply = client === "opencode" ? "ALPHA" : "ALPHA\n\nBETA";
    expect(turns).toMatchObject([
      { prompts: ASKED, reply, continued: expect.stringMatching(/^[\da-f]{16}$/), ending: "done" },
    ]);
  });
});

test("Codex's fullest limit counts, whichever was told last, and so does the time at which that resets", async ({
  repo,
}) => {
  signIn("codex", repo);
  const limit = (id: string, percent: number, resetsAt: number) => ({
    [`x-${id}-primary-used-percent`]: String(percent),
    [`x-${id}-primary-window-minutes`]: "300",
    [`x-${id}-primary-reset-at`]: String(resetsAt),
  });
  const script: Step[] = [
    { ...shell("codex", "true"), headers: limit("codex", 95, 4_000_000_000) },
    { ...shell("codex", "true"), headers: limit("codex-other", 1, 4_100_000_000) },
    { refuse: 429 },
  ];
  await converse("codex", repo, { script });
  const limitResetsAt = 4_000_000_000_000;
  expect(await transcriptsOf("codex", repo)).toMatchObject([
    { limitResetsAt, tail: { ending: "limit", limitResetsAt, usage: { limit: 0.95 } } },
  ]);
});

test("Claude Code's usage limit is read with the time at which it resets", async ({ repo }) => {
  signIn("claude", repo);
  const resetsAt = Math.round(Date.now() / 1000) + 7200;
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(resetsAt),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  };
  // Only a subscription has such limits.
  const env = { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy" };
  await converse("claude", repo, { script: [{ refuse: 429, headers }], env });
  const limitResetsAt = resetsAt * 1000;
  expect(await transcriptsOf("claude", repo)).toMatchObject([
    { limitResetsAt, tail: { ending: "limit", limitResetsAt } },
  ]);
});

test("a running `gemini -p` is briefed, and keeps its transcript when another Gemini starts", async ({ repo }) => {
  connect("gemini", repo);
  repo.handOver(note("fix it", "half done", "Mend the parser"));
  const gemini = programOf("gemini");
  // The first has asked the model, which answers only once the second has come and gone.
  const line = `${gemini} -p "${JOB}" & until [ -e ../asked ]; do sleep 0.2; done; ${gemini} -p other; touch ../gone; wait`;
  const { requests } = await converse("gemini", repo, {
    command: ["sh", "-c", line],
    script: [{ edit: { "../asked": "" }, waitFor: "../gone", say: "ALPHA" }, { say: "BETA" }],
  });
  expect(occurrences(requests[0], "Mend the parser")).toBe(1);
  expect(await transcriptsOf("gemini", repo)).toMatchObject([
    { turns: [{ prompts: ASKED, reply: "ALPHA" }] },
    { turns: [{ reply: "BETA" }] },
  ]);
});
