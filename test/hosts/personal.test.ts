import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { note, test } from "../support/sandbox";
import { CLIENTS, converse, occurrences, signIn } from "./support/clients";

const NEXT = "Mend the zebra parser";
const SKILL = "Hand work over to the next agent or person";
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
      hasSkill: request.includes(SKILL),
      toCommit: repo.git("status", "--porcelain"),
    }).toEqual({ notes: 1, hasTools: !(client === "copilot" && flag === "--local"), hasSkill: true, toCommit: "" });
  },
);
