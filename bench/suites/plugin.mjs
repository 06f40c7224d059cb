// What a turn's hooks add in the real Claude Code, sealed as in the host tests.
import { buildSync } from "esbuild";
import { createRequire } from "node:module";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import install, { programOf } from "../../test/hosts/support/install.mjs";
import { median } from "../measure.mjs";
import { BIN, env, majordomus, scratch, write } from "../repository.mjs";
import { makeMovedOnRepository } from "./drift.mjs";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 21);
const WARM_UP_ROUNDS = 2;
const EVENTS = { UserPromptSubmit: "prompt", PostToolUse: "tool", Stop: "stop" };
const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** The host tests' support, which is TypeScript. */
function loadClients() {
  const [support, outfile] = [inProject("test/hosts/support"), join(scratch, "clients.cjs")];
  const define = { __dirname: JSON.stringify(support) };
  buildSync({ entryPoints: [join(support, "clients.ts")], outfile, bundle: true, platform: "node", define });
  return createRequire(import.meta.url)(outfile);
}

/** A plugin whose prompt, tool and stop hooks each start Node. */
function nodePlugin(name, argsOf) {
  const hooks = Object.entries(EVENTS).map(([event, verb]) => [
    event,
    [{ hooks: [{ type: "command", command: "node", args: argsOf(verb) }] }],
  ]);
  write(scratch, `${name}/.claude-plugin/plugin.json`, JSON.stringify({ name }));
  write(scratch, `${name}/hooks/hooks.json`, JSON.stringify({ hooks: Object.fromEntries(hooks) }));
  return join(scratch, name);
}

export default async function plugin(bench) {
  install();
  const { converse, create, signIn } = loadClients();
  write(scratch, "empty.js", "");
  const sessions = Object.entries({
    none: undefined,
    empty: nodePlugin("empty", () => [join(scratch, "empty.js")]),
    started: nodePlugin("started", (verb) => [BIN, "hook", verb, "--host", "claude"]),
    served: inProject(""),
  }).map(([name, plugin]) => ({ name, plugin, cwd: makeMovedOnRepository(`turns-${name}`) }));
  const writeAll = (files) => Object.entries(files).forEach(([name, text]) => write(scratch, name, text));
  const repos = sessions.map(({ cwd }) => ({ root: cwd, sandbox: { env, at: () => ({ write: writeAll }) } }));
  signIn("claude", ...repos);

  for (const kind of ["talks", "writes a file"]) {
    const fileOf = (session, round) => join(sessions[session].cwd, `new-${round}.ts`);
    const turns = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }).flatMap((_, round) =>
      sessions.map((_, session) => ({
        session,
        prompt: `In round ${round} the agent ${kind}.`,
        file: kind === "talks" ? undefined : fileOf(session, round),
        outdated: kind === "talks" || round === 0 ? undefined : fileOf(session, round - 1),
      })),
    );
    const script = turns.flatMap(({ file }) => [...(file ? [create("claude", file)] : []), { say: "It is done." }]);
    const job = JSON.stringify({ program: programOf("claude"), sessions, turns });
    const command = [process.execPath, inProject("bench/claude-turns.mjs"), job];
    const times = JSON.parse((await converse("claude", repos[0], { command, script })).stdout);

    // A hook that did nothing would be quick too.
    const last = turns.at(-1);
    if (last.file && !(existsSync(last.file) && majordomus(sessions.at(-1).cwd, ["continue"]).includes(last.prompt)))
      throw new Error("the plugin did not keep the last turn");
    const [, empty, started, served] = sessions.map((_, session) =>
      median(
        turns
          .flatMap((turn, at) => (turn.session === session ? times[at] - times[at - session] : []))
          .slice(WARM_UP_ROUNDS),
      ),
    );
    const added = `Added to a turn of Claude Code that ${kind}`;
    bench.figure(`${added}: hooks that start an empty script`, { value: empty, unit: " ms" });
    bench.figure(`${added}: hooks that start \`majordomus hook\``, { value: started, unit: " ms" });
    bench.figure(`${added}: the plugin`, { value: served, limit: empty, unit: " ms" });
  }
}
