import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { unpack } from "../agents/installed";
import { note, test, VAULT } from "../support/sandbox";
import { CLIENTS, converse, occurrences, shell, type Client } from "./support/clients";
import { installPlugin } from "./support/plugin";

const NEXT = "Mend the zebra parser";
const PROMPT = "Count the okapis";
// Codex tells a model that it does not know only a skill's path.
const SKILL = /Hand work over to the next agent|handover\/SKILL\.md/;
/** What lets the agent run any command, and the plugin's tools. */
const ALLOW: Partial<Record<Client, string[]>> = {
  claude: ["mcp__plugin_majordomus_majordomus", "--output-format=stream-json", "--verbose", "--include-hook-events"],
  gemini: ["--allowed-tools", "run_shell_command", "--yolo"],
  copilot: ["--allow-all-tools", "--allow-all-paths"],
};

const folder = mkdtempSync(join(tmpdir(), "majordomus plugin-"));
beforeAll(() => unpack(folder), 120_000);
afterAll(() => rmSync(folder, { recursive: true }));

test.for(CLIENTS)("%s works from the plugin with us off PATH, and beside setup", async (client, { repo }) => {
  const { id } = repo.handOver(note("fix it", "half done", NEXT));
  rmSync(join(repo.sandbox.bin, "majordomus"));
  await installPlugin(client, repo, folder);
  const flags = ALLOW[client];
  const statusOf = () => repo.json("doctor").hosts.find(({ host }) => host === client);

  const alone = await converse(client, repo, { script: [{ call: "list_handovers", input: {} }], flags });
  const [first, answered] = alone.requests;
  expect({
    notes: occurrences(first, NEXT),
    hasSkill: SKILL.test(first),
    hasHookTool: /majordomus\W*_*hook"/.test(first),
    toolFoundNote: occurrences(answered, id) > occurrences(first, id),
    setUp: statusOf().set_up,
  }).toEqual({ notes: 1, hasSkill: true, hasHookTool: false, toolFoundNote: true, setUp: ["plugin"] });
  expect(alone.stdout + alone.stderr).not.toMatch(/"outcome":"error"|Cannot find module|clamping|hook.*failed/i);

  // The command that the briefing prints, in a call that changes a file and then fails.
  const command = /`([^`]+) (?:handover|continue)\b/.exec(first.slice(first.indexOf(NEXT)))?.[1];
  const script = [shell(client, `${command} handover --list >listed.txt; false`)];
  repo.json("setup", client, "--user");
  const both = await converse(client, repo, { prompt: PROMPT, script, flags });
  expect({
    listed: repo.read("listed.txt"),
    notes: occurrences(both.requests[0], NEXT),
    turnsKept: occurrences(repo.run("continue").stdout, `| ${PROMPT}`),
    briefing: repo.run("briefing").stdout,
    findings: repo.json("doctor").findings.map(({ code }) => code),
  }).toEqual({
    listed: expect.stringContaining(id),
    notes: 1,
    turnsKept: 1,
    briefing: expect.stringContaining("listed.txt"),
    findings: ["set_up_twice"],
  });
});

test("under Codex's daemon the plugin works, and git's setting turns its hooks off", async ({ repo, sandbox }) => {
  const { id } = repo.handOver(note("fix it", "half done", NEXT));
  await installPlugin("codex", repo, folder);
  const [home, config] = [sandbox.at("home"), ".codex/config.toml"];
  home.write({ [config]: home.read(config).replace("features.daemon_auto_start = false\n", "") });
  const hooksOff = { [repo.path(".git/config")]: `${repo.read(".git/config")}[majordomus]\nhooks = false\n` };
  const { requests } = await converse("codex", repo, {
    args: ["hello"],
    script: [{ call: "list_handovers", input: {} }, { edit: hooksOff, say: "Listed." }, { say: "Counted." }],
    keys: [{ after: "Trust all", line: "2" }, { said: "Listed.", line: PROMPT }, { said: "Counted." }],
  });
  expect({
    notes: occurrences(requests[0], NEXT),
    toolFoundNote: occurrences(requests[1], id) > occurrences(requests[0], id),
    wasAsked: requests[2].includes(PROMPT),
    kept: repo.exec(["grep", "-r", PROMPT, VAULT]).stdout,
  }).toEqual({ notes: 1, toolFoundNote: true, wasAsked: true, kept: "" });
});
