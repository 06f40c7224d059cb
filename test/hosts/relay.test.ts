// `continue --in A,B` at a terminal, with nothing typed after the job.
import { expect } from "vitest";
import { test, VAULT } from "../support/sandbox";
import { connect, converse, install, shell, signIn, type Step } from "./support/clients";

const JOB = "Teach the zebra parser to count stripes";
const API = { claude: "/messages", codex: "/responses" };
const TITLES = { claude: "Claude Code", codex: "Codex" };
/** Only a subscription has usage limits. */
const SUBSCRIBED = { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy" };
const ALLOWED = {
  ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Bash"], defaultMode: "default" } }),
};

function limit(client: "claude" | "codex", resetsAt: number): Step {
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(resetsAt),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "x-codex-primary-used-percent": "100",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": String(resetsAt),
  };
  return { refuse: 429, headers, api: API[client] };
}

test.for([
  ["claude", "codex"],
  ["codex", "claude"],
] as const)("with no set-up the work goes from %s to %s, and the terminal is left sound", async (hosts, { repo }) => {
  const [first, second] = hosts;
  for (const host of hosts) signIn(host, repo);
  repo.sandbox.at("home").write(ALLOWED);
  const now = Math.round(Date.now() / 1000);
  const script: Step[] = [
    { ...shell(first, "echo stripes > zebra.txt"), api: API[first] },
    // Codex tries no 429 again.
    ...(first === "claude" ? [{ refuse: 429 as const, isPassing: true, api: API[first] }] : []),
    { ...shell(first, "echo more > okapi.txt"), api: API[first] },
    limit(first, now + 7200),
    { ...shell(second, "$&"), find: "majordomus continue [\\da-f]{16}", api: API[second] },
    limit(second, now + 3600),
  ];
  const line = `stty -g > ../before; majordomus continue --in ${hosts.join()}; echo "status $?"; stty -g > ../after`;
  const { requests, stdout } = await converse(first, repo, {
    command: ["sh", "-c", line],
    env: { ...install(repo, ...hosts), ...SUBSCRIBED },
    script,
    // The second entry only waits until the command has ended.
    keys: [{ after: TITLES[first] + (first === "claude" ? " v" : " ("), wait: 3000, line: JOB }, { after: "never" }],
  });

  expect(stdout).toContain(`${TITLES[first]} met its usage limit; going on in ${TITLES[second]}`);
  expect(stdout).toMatch(new RegExp(`${TITLES[second]}'s resets first[^]*status 15`));
  expect(repo.read("../after")).toBe(repo.read("../before"));
  expect(requests.at(-1)).toMatch(new RegExp(`is now yours.*\\| ${JOB}.*okapi.txt, zebra.txt`));
  expect(repo.json("log").turns.map(({ agent }) => agent)).toEqual(hosts);
});

test("Claude Code does not go on by itself with work that Codex has taken, and goes on when asked", async ({
  repo,
}) => {
  connect("claude", repo);
  signIn("codex", repo);
  repo.sandbox.at("home").write(ALLOWED);
  const env = { ...install(repo, "claude", "codex"), ...SUBSCRIBED };
  const limited = `until grep -rqs '"limit"' ${VAULT}/agents/journals; do sleep 0.2; done`;
  const codex = `${limited}; majordomus continue --in codex -- exec`;
  const script: Step[] = [
    { ...shell("claude", "echo stripes > zebra.txt"), api: API.claude },
    { ...limit("claude", 0), resetsIn: 15 },
    { say: "ALPHA", api: API.claude },
    { ...shell("codex", "$&"), find: "majordomus continue [\\da-f]{16}", api: API.codex },
    { ...shell("codex", "echo more > okapi.txt"), api: API.codex },
    { say: "CODEX-IS-DONE", api: API.codex },
  ];
  const { requests, status } = await converse("claude", repo, {
    command: ["sh", "-c", `(${codex}) </dev/null >../codex.log 2>&1 & exec claude "${JOB}"`],
    env,
    script,
    keys: [
      // Claude Code goes on not at the reset, but after a random wait, which has come to 105 seconds.
      { after: "Codex has taken up this work", said: "CODEX-IS-DONE", patience: 420_000, line: "Where are we?" },
      { said: "ALPHA" },
    ],
  });
  expect(status).toBe(0);
  expect(requests.join()).not.toContain("usage limit has reset");
  expect(requests.at(-1)!.match(/took up this work[^:]*/g), repo.read("../codex.log").slice(-1500)).toEqual([
    expect.stringContaining("and changed okapi.txt"),
  ]);
}, 540_000);
