// A long conversation is cut off by a limit. The next client must be told all that the first knew, and then hands back.
import { expect } from "vitest";
import { test } from "../support/sandbox";
import { CLIENTS, connect, converse, create, install, shell, signIn, type Client } from "./support/clients";
import { tellStory, UNTOLD } from "./support/story";

const CASES = [
  ...CLIENTS.map((client) => ({ client, setUp: "with" })),
  ...(["claude", "codex"] as const).map((client) => ({ client, setUp: "without" })),
];
const after = (client: Client) => CLIENTS[(CLIENTS.indexOf(client) + 1) % CLIENTS.length];

test.for(CASES)(
  "$setUp setup, every fact of $client goes to the next and back",
  async ({ client, setUp }, { repo }) => {
    const next = after(client);
    for (const each of [client, next]) (setUp === "with" ? connect : signIn)(each, repo);
    const env = install(repo, client);
    const { facts, status } = await tellStory(client, repo);
    expect(status).toBe(0);
    const check = (request: string, wanted: string[]) => {
      const told = request.slice(request.lastIndexOf("is now yours"));
      expect(
        {
          lacking: wanted.filter((fact) => !told.includes(fact)),
          untold: UNTOLD.filter((text) => request.includes(text)),
        },
        told.slice(0, 5000),
      ).toEqual({ lacking: [], untold: [] });
    };

    const script = [
      shell(next, "majordomus continue"),
      create(next, repo.path("coupons.txt")),
      { say: "Coupons stack" },
    ];
    const taken = await converse(next, repo, { prompt: "Go on, and let coupons expire", script, env });
    check(taken.requests[1], facts);

    const back = await converse(client, repo, { script: [shell(client, "majordomus continue")] });
    // The output of a failed command is given only while it is the last.
    const lasting = facts.filter((fact) => fact !== "expected 8 got 7");
    check(back.requests[1], [...lasting, "let coupons expire", "Coupons stack", "coupons.txt"]);
  },
);
