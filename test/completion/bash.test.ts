import { expect } from "vitest";
import { COMMANDS } from "../../src/cli/specs/all";
import { test } from "../support/sandbox";
import { completesLikeAnyShell, ECHO_ARGUMENTS, echoedArguments } from "./cases";

completesLikeAnyShell((place, typed) => {
  const lines = [
    'eval "$(majordomus completion bash)"',
    ECHO_ARGUMENTS,
    ...typed.map((line) => `majordomus ${line}\t`),
  ];
  place.exec(["bash", "--norc", "-i"], { input: `${lines.join("\n")}\n`, env: { INPUTRC: "/dev/null" } });
  return echoedArguments(place).map((line) => line.replace(/\/$/, ""));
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
