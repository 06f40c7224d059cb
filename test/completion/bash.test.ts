import { expect } from "vitest";
import { whatComesNext } from "../../src/cli/complete";
import { CHOICES, COMMANDS } from "../../src/cli/specs";
import { splitLine } from "../../src/cli/arguments";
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
  expect([...everyday, ...others].sort()).toEqual(Object.keys(COMMANDS).sort());
});

test("the script offers exactly the commands of the help", ({ sandbox }) => {
  const ask = `eval "$(majordomus completion bash)"; COMP_WORDS=(majordomus ''); COMP_CWORD=1; _majordomus majordomus ''; echo "\${COMPREPLY[*]}"`;
  const offered = sandbox.at("home").exec(["bash", "-uc", ask]).stdout.trim().split(" ");
  expect(offered.sort()).toEqual([...Object.keys(COMMANDS), "help"].sort());
});

test("the shell must be one of the three, and --json holds the script", ({ sandbox }) => {
  const home = sandbox.at("home");
  expect([home.run("completion").status, home.run("completion", "tcsh").status]).toEqual([2, 2]);
  expect(home.json("completion", "fish")).toEqual({ script: home.run("completion", "fish").stdout });
});

test("every flag and choice of the specs is offered, and no flag after --", ({ sandbox }) => {
  const offered = (...words: string[]) =>
    whatComesNext(splitLine(words.slice(0, -1)), words.at(-1)).map(([word]) => word);
  for (const [name, { flags = {}, operands }] of Object.entries(COMMANDS)) {
    const spelt = Object.keys(flags).map((flag) => flag.split(" "));
    expect(offered(name, "-")).toEqual([...spelt.map(([flag]) => flag), "--repo", "--json", "--help"]);
    if (CHOICES[operands?.name]) expect(offered(name, "")).toEqual(CHOICES[operands.name]);
    for (const [flag, value] of spelt) if (CHOICES[value]) expect(offered(name, flag, "")).toEqual(CHOICES[value]);
  }
  expect(offered("search", "--", "-")).toEqual([]);
  for (const words of [["--auto="], ["--auto", "=", ""]])
    expect(sandbox.at("home").run("complete", "--", "sync", ...words).stdout).toBe("words\non\t\noff\t\n");
});

test("--repo may begin with ~, and the lists that saved scripts ask for are still printed", ({ repo }) => {
  const id = repo.handOver().id.slice(-16);
  const line = `${id}\tfix it (main)\n`;
  expect(repo.run("complete", "--", "--repo", "~/../repo", "show", "", { cwd: ".." }).stdout).toBe(`words\n${line}`);
  const lists = ["ids", "threads", "branches"].map((list) => repo.run("completion", list).stdout);
  expect(lists).toEqual([line, line, "main\tfix it\n"]);
});
