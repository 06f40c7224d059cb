// What only a person at a terminal can ask a client for.
import { expect } from "vitest";
import { note, test } from "../support/sandbox";
import { connect, converse, occurrences } from "./support/clients";
import { transcriptsOf } from "./support/read";

const NEXT = "Mend the zebra parser";
const say = (...answers: string[]) => answers.map((answer) => ({ say: answer }));

test("Claude Code gets the note again after /clear, and after /compact its own job in place of that note", async ({
  repo,
}) => {
  connect("claude", repo);
  repo.handOver(note("fix it", "half done", NEXT));
  const keys = [
    { after: "Claude Code", line: "one" },
    { said: "ALPHA", line: "/clear" },
    { after: "for agents", line: "two" },
    { said: "BETA", line: "/compact" },
    { after: "Compacted", line: "three" },
    { said: "DELTA" },
  ];
  const { requests } = await converse("claude", repo, {
    keys,
    script: say("ALPHA", "BETA", "<summary>what was said before</summary>", "DELTA"),
  });
  expect(requests.map((request) => occurrences(request, NEXT))).toEqual([1, 1, 1, 0]);
  expect(requests[1]).not.toContain("ALPHA");
  expect(requests[3]).toContain("what was said before");
  expect(requests[3]).toMatch(/your own work so far.*User:\\n\| two\\nAgent:\\n\| BETA/);
});

test("Claude Code at a terminal is reminded by the policy alone", async ({ repo }) => {
  connect("claude", repo);
  await converse("claude", repo, { env: { MAJORDOMUS_NOW: "2020-01-01" } });
  const [{ id }] = await transcriptsOf("claude", repo);
  const { requests, stdout } = await converse("claude", repo, {
    args: ["--resume", id],
    keys: [{ after: "nothing to add", line: "go on" }, { said: "BETA" }],
    script: [{ edit: { [repo.path("work.txt")]: "changed" } }, { say: "BETA" }],
  });
  expect(requests.map((request) => occurrences(request, "no handover covers it"))).toEqual([0, 1]);
  expect(stdout).not.toMatch(/hook\s*error/i);
});

test("Gemini gets the note again after /clear", async ({ repo }) => {
  connect("gemini", repo);
  repo.handOver(note("fix it", "half done", NEXT));
  const keys = [
    { after: "Type your message", line: "one" },
    { said: "ALPHA", line: "/clear" },
    { after: "Type your message", line: "two" },
    { said: "BETA" },
  ];
  const { requests } = await converse("gemini", repo, { keys, script: say("ALPHA", "BETA") });
  expect(requests.map((request) => occurrences(request, NEXT))).toEqual([1, 1]);
  expect(requests[1]).not.toContain("ALPHA");
});
