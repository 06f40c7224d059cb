// The package as a user gets it. `.ci/run npm` runs the README's own line, on the oldest and the newest npm.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { note, PROJECT, test, type Repo, type Sandbox } from "../support/sandbox";
import { fetchable, makeRemote } from "../transfer/machines";

const SLOW = { timeout: 900_000 };
// `npm test` hands its own settings down, its prefix among them.
const npmEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_(local_|global_)?prefix|package|lifecycle)/.test(name)),
);
const npm = (cwd: string, ...args: string[]) =>
  execFileSync("npm", [...args, "--no-audit", "--no-fund"], { cwd, env: npmEnv, encoding: "utf8", stdio: "pipe" });

/** A repository with the project's files as they are now, committed or not. */
function sourceCopy(sandbox: Sandbox) {
  const source = sandbox.init("source");
  const files = execFileSync("git", ["ls-files", "-z", "-co", "--exclude-standard"], {
    cwd: PROJECT,
    encoding: "utf8",
  });
  for (const file of files.split("\0").filter((name) => name && existsSync(join(PROJECT, name))))
    cpSync(join(PROJECT, file), source.path(file));
  source.commit({});
  return source;
}

function expectMainJob(repo: Repo, prefix: string) {
  const bin = join(prefix, "bin/majordomus");
  repo.json("init");
  const stored = repo.exec([bin, "handover"], { input: note() });
  expect(stored).toMatchObject({
    status: 0,
    stderr: "",
    stdout: expect.stringMatching(/^\.ai\/local\/state\/handovers\/.*\.md\n$/),
  });
  expect(repo.exec([bin, "handover"], { input: "# Objective\nx\n" }).status).toBe(10);
  expect(repo.exec([bin, "handover", "--resolve"]).stdout).toContain(`Handover: ${stored.stdout}`);
}

/** A note and its code go to a second clone, and once it is forgotten no fetch reaches either. */
function expectRoundTrip(sandbox: Sandbox, prefix: string) {
  const remote = makeRemote(sandbox);
  const [desk, laptop] = [remote.clone("desk"), remote.clone("laptop")];
  const run = (repo: Repo, ...args: string[]) => {
    const ran = repo.exec([join(prefix, "bin/majordomus"), ...args, "--json"], { input: note("the regretted words") });
    expect(ran.status, ran.stderr).toBe(0);
    return JSON.parse(ran.stdout);
  };
  desk.write({ work: "the regretted code" });
  const { id } = run(desk, "handover");
  run(desk, "sync", "--code", "--yes");
  run(laptop, "sync");
  run(laptop, "restore");
  expect(laptop.read("work")).toBe("the regretted code");
  expect(fetchable(remote)).toContain("regretted");
  run(desk, "forget", id, "--yes");
  run(desk, "sync");
  expect(fetchable(remote)).not.toContain("regretted");
}

/** A program beside the installed package, which it finds by name. */
function expectLibrary(repo: Repo, prefix: string) {
  const program = repo.sandbox.at(join(prefix, "lib"));
  program.write({
    "use.mjs": `
      import * as library from "majordomus";
      const { Failure, getBriefing, listHandovers, markDone, resolveHandover, startTask, writeHandover } = library;
      const repo = process.argv[2];
      const warnings = [];
      const task = await startTask({ repo, task: "from a program" });
      const written = await writeHandover({ repo, note: ${JSON.stringify(note("by library"))}, close: true });
      await writeHandover({ repo, note: ${JSON.stringify(note("again"))}, close: true, onWarning: (text) => warnings.push(text) });
      const refusal = await writeHandover({ repo, note: "nothing" }).catch((error) => error);
      console.log(JSON.stringify({
        exports: Object.keys(library).filter((name) => !["default", "module.exports"].includes(name)),
        closed: written.closed,
        warnings,
        note: (await resolveHandover({ repo, task: task.id })).handover.note,
        listed: (await listHandovers({ repo, limit: 2 })).handovers.length,
        briefed: (await getBriefing({ repo })).briefing.includes("| again"),
        logged: (await library.getLog({ repo })).notes[0].objective,
        done: (await markDone({ repo })).branch,
        refusal: [refusal instanceof Failure, refusal.code, refusal.exitCode],
      }));`,
  });
  const { stdout, stderr } = program.exec(["node", "use.mjs", repo.root]);
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({
    exports: [
      "Failure",
      "continueThread",
      "getBriefing",
      "getLog",
      "listHandovers",
      "markDone",
      "resolveHandover",
      "startTask",
      "writeHandover",
    ],
    closed: true,
    warnings: [expect.stringContaining("replaces the Objective"), expect.stringContaining("no active task")],
    note: note("by library"),
    listed: 2,
    briefed: true,
    logged: "again",
    done: "main",
    refusal: [true, "missing_sections", 10],
  });
}

test("the packed tarball gives a working bin, library and types, with no dependencies", SLOW, ({ sandbox, repo }) => {
  const source = sourceCopy(sandbox);
  symlinkSync(join(PROJECT, "node_modules"), source.path("node_modules"));
  const tarball = source.path(npm(source.root, "pack").trim().split("\n").at(-1)!);
  const prefix = join(sandbox.dir, "prefix");
  npm(sandbox.dir, "install", "--global", "--prefix", prefix, tarball);
  expectMainJob(repo, prefix);
  expectLibrary(repo, prefix);
  expectRoundTrip(sandbox, prefix);

  const installed = sandbox.at("prefix/lib/node_modules/majordomus");
  expect(readdirSync(installed.root)).not.toContain("node_modules");
  expect(installed.read("dist/THIRD-PARTY-NOTICES.txt")).toMatch(/^js-yaml .*\n\n.*MIT/m);

  const program = sandbox.at("prefix/lib");
  program.write({
    "typed.mts": `
      import { resolveHandover, writeHandover, type Resolution } from "majordomus";
      const resolution: Resolution = await resolveHandover();
      export const files: string[] | undefined = resolution.drift?.files.map(({ path }) => path);
      // @ts-expect-error A note is required.
      await writeHandover({});`,
  });
  const tsc = [
    join(PROJECT, "node_modules/typescript/bin/tsc"),
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "typed.mts",
  ];
  expect(program.exec(["node", ...tsc])).toMatchObject({ status: 0, stdout: "" });
});
