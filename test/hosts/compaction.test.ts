// We ask for a handover at 80% of where a host compacts. Each case also finds that place, to within 3%.
import { expect } from "vitest";
import { test } from "../support/sandbox";
import { connect, converse, create, occurrences, shell, type Client, type Step } from "./support/clients";
import { transcriptsOf } from "./support/read";

const ASKED = "and no handover covers your latest work";
const SUMMARY = "<summary><state_snapshot>A-SUMMARY</state_snapshot></summary>";
const LONG_ANSWER = Array.from({ length: 20_000 }, (_, index) => `w${index}`).join(" ");
const WITH_INPUT_LIMIT = {
  provider: { mock: { models: { model: { limit: { context: 400_000, input: 272_000, output: 128_000 } } } } },
};

interface Case {
  client: Client;
  with: string;
  compactsAt: number;
  env?: Record<string, string>;
  files?: Record<string, string>;
}

test.for<Case>([
  { client: "claude", with: "its defaults", compactsAt: 367_000 },
  {
    client: "claude",
    with: "a window in its settings",
    compactsAt: 167_000,
    files: { ".claude/settings.local.json": '{"autoCompactWindow":200000}' },
  },
  {
    client: "claude",
    with: "a window and a percentage in its environment",
    compactsAt: 290_000,
    env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "600000", CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "50" },
  },
  { client: "codex", with: "its defaults", compactsAt: 244_800 },
  { client: "copilot", with: "its defaults", compactsAt: 102_400 },
  { client: "opencode", with: "its defaults", compactsAt: 192_000 },
  {
    client: "opencode",
    with: "a limit on input",
    compactsAt: 252_000,
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(WITH_INPUT_LIMIT) },
  },
  { client: "gemini", with: "its defaults", compactsAt: 524_288 },
])(
  "$client with $with is asked once, and compacts at $compactsAt",
  async ({ client, compactsAt, env, files = {} }, { repo }) => {
    repo.write(files);
    connect(client, repo);
    // The delay gives a hook that the client does not wait for the time to end. Gemini takes equal calls for a loop.
    const at = (part: number, index: number): Step => ({
      ...shell(client, `majordomus${" ".repeat(index + 1)}--version`),
      tokens: Math.round(part * compactsAt),
      delay: 1000,
    });
    const parts = [0.1, 0.4, 0.77, 0.77, 0.83, 0.83, 0.97, 0.97, 1.03, 1.03, 1.03];
    const script = [create(client, repo.path("a.txt")), ...parts.map(at), { when: "detailed summary", say: SUMMARY }];
    // Gemini compacts only whole turns, and writes those that it keeps into its transcript again.
    const earlier = client === "gemini" ? ["one", "two"] : [];
    for (const [index, prompt] of earlier.entries())
      await converse(client, repo, {
        prompt,
        resume: index > 0 || undefined,
        script: [{ say: index ? "short" : LONG_ANSWER }],
      });
    const resume = earlier.length > 0 || undefined;
    const { requests } = await converse(client, repo, { prompt: "count", resume, script, env, aside: SUMMARY });
    const after = (part: number) => requests[parts.lastIndexOf(part) + 2];
    expect([0.77, 0.97].map((part) => occurrences(after(part), ASKED))).toEqual([0, 1]);
    expect([after(0.97), requests.join()].map((request) => request.includes("A-SUMMARY"))).toEqual([false, true]);

    const [{ turns }] = await transcriptsOf(client, repo);
    expect(turns).toMatchObject([...earlier, "count"].map((text) => ({ prompts: [{ text }], ending: "done" })));
    expect(turns.at(-1)?.edited).toEqual([repo.path("a.txt")]);
  },
);
