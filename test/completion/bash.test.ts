import { expect } from "vitest";
import { COMMANDS } from "../../src/cli/specs";
import { test } from "../support/sandbox";
import { completesLikeAnyShell, ECHO_ARGUMENTS, echoedArguments, showsObjectives } from "./cases";

completesLikeAnyShell((place, typed) => {
  const lines = [
    'eval "$(majordomus completion bash)"',
    ECHO_ARGUMENTS,
    ...typed.map((line) => `majordomus ${line}\t`),
  ];
  place.exec(["bash", "--norc", "-i"], { input: `${lines.join("\n")}\n`, env: { INPUTRC: "/dev/null" } });
  return echoedArguments(place).map((line) => line.replace(/\/$/, ""));
});

showsObjectives((place, typed) => {
  const input = `eval "$(majordomus completion bash)"\nmajordomus ${typed}\t\t\t\x15\n`;
  return place.exec(["bash", "--norc", "-i"], { input, env: { INPUTRC: "/dev/null" } }).stderr;
});

test("the help has the everyday commands first, and each command once", ({ repo }) => {
  const [everyday, others] = repo
    .run()
    .stdout.split(/\n\w+ commands:\n|\nFlags:/)
    .slice(1)
    .map((part) => part.match(/(?<=^ {2})\w+/gm));
  expect(everyday).toEqual(expect.arrayContaining(["handover", "done", "board"]));
  expect(others).toEqual(expect.arrayContaining(["hook", "mcp"]));
  expect([...everyday, ...others].sort()).toEqual(COMMANDS.map(({ name }) => name).sort());
});

test("the script offers exactly the commands of the help", ({ sandbox }) => {
  const ask = `eval "$(majordomus completion bash)"; COMP_WORDS=(majordomus ''); COMP_CWORD=1; _majordomus majordomus ''; echo "\${COMPREPLY[*]}"`;
  const offered = sandbox.at("home").exec(["bash", "-uc", ask]).stdout.trim().split(" ");
  expect(offered.sort()).toEqual([...COMMANDS.map(({ name }) => name), "help"].sort());
});

test("the shell must be one of the three, and --json holds the script", ({ sandbox }) => {
  const home = sandbox.at("home");
  expect([home.run("completion").status, home.run("completion", "tcsh").status]).toEqual([2, 2]);
  expect(home.json("completion", "fish")).toEqual({ script: home.run("completion", "fish").stdout });
});
