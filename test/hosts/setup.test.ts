import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { note, test } from "../support/sandbox";
import { releasedFiles } from "../agents/installed";
import { CLIENTS, converse, occurrences, signIn } from "./support/clients";
import { programOf } from "./support/install.mjs";

const NEXT = "Mend the zebra parser";
// Codex tells a model that it does not know only a skill's path.
const SKILL = /Hand work over to the next agent|handover\/SKILL\.md/;
const CASES = [
  ...CLIENTS.map((client) => [client, "--user"] as const),
  ...(["claude", "copilot", "opencode"] as const).map((client) => [client, "--local"] as const),
];

test.for(CASES)(
  "%s has the note, tools and skill after setup %s, with us off PATH",
  async ([client, flag], { repo }) => {
    signIn(client, repo);
    repo.json("setup", client, flag);
    repo.handOver(note("fix it", "half done", NEXT));
    rmSync(join(repo.sandbox.bin, "majordomus"));
    const [request] = (await converse(client, repo)).requests;
    expect({
      notes: occurrences(request, NEXT),
      hasTools: request.includes("list_handovers"),
      hasSkill: SKILL.test(request),
      toCommit: repo.git("status", "--porcelain"),
    }).toEqual({ notes: 1, hasTools: !(client === "copilot" && flag === "--local"), hasSkill: true, toCommit: "" });
  },
);

test("Codex's review of the project's released hooks outlasts the upgrade", async ({ repo }) => {
  const questions = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
    { id: 2, method: "hooks/list", params: { cwds: [repo.root] } },
  ].map((question) => JSON.stringify(question));
  // It ends with its stdin, so that stays open until the answer is there.
  const ask = `: >"$1"; (printf '%s\\n' "$2" "$3"; until grep -q '"id":2' "$1"; do sleep 0.2; done) | "$0" app-server >"$1"; cat "$1"`;
  const reviewed = async () => {
    const command = ["sh", "-c", ask, programOf("codex"), join(repo.sandbox.dir, "answers"), ...questions];
    const { stdout } = await converse("codex", repo, { command });
    const { result } = JSON.parse(stdout.split("\n").find((line) => line.includes('"id":2')) ?? "");
    return result.data[0].hooks.map(({ key, currentHash }) => `${key} ${currentHash}`);
  };
  signIn("codex", repo);
  repo.write({ ".codex/hooks.json": releasedFiles(repo)[".codex/hooks.json"] });
  const before = await reviewed();
  expect(before).toEqual(Array(3).fill(expect.stringContaining("sha256:")));
  repo.json("setup", "codex");
  const after = await reviewed();
  expect(after).toEqual(expect.arrayContaining(before));
  expect(after).toHaveLength(7);
});
