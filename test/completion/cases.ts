import { expect } from "vitest";
import { COMMANDS } from "../../src/cli/specs/all";
import { test, type Repo } from "../support/sandbox";

/** For each typed line, the arguments that the command gets after Tab and Enter, joined by spaces. */
export type Complete = (place: Repo, typed: string[]) => string[];

/** Stands in for the command once the script is loaded. Valid in bash and zsh. */
export const ECHO_ARGUMENTS = `majordomus() { printf '<<%s>>\\n' "$*" >> "$HOME/completed"; }`;

export function echoedArguments(place: Repo) {
  return Array.from(place.read(`${place.sandbox.home}/completed`).matchAll(/<<(.*)>>/g), ([, words]) => words);
}

export function completesLikeAnyShell(complete: Complete) {
  const check = (place: Repo, cases: string[][]) => {
    const completed = complete(
      place,
      cases.map(([typed]) => typed),
    );
    expect(cases.map(([typed], index) => [typed, completed[index]])).toEqual(cases);
  };

  test("every command, flag and choice of the specs is completed, outside a repository", ({ sandbox }) => {
    const unique = (before: string, words: readonly string[]) =>
      words
        .filter((word) => words.filter((other) => other.startsWith(word.slice(0, -1))).length === 1)
        .map((word) => [before + word.slice(0, -1), before + word]);
    const cases = [
      ...unique(
        "",
        COMMANDS.map(({ name }) => name),
      ),
      ...COMMANDS.flatMap(({ name, flags, operands }) => [
        ...unique(`${name} `, [...flags.map((flag) => `--${flag.name}`), "--json", "--repo", "--help"]),
        ...unique(`${name} `, operands?.choices ?? []),
        ...flags.flatMap((flag) => unique(`${name} --${flag.name} `, flag.choices ?? [])),
      ]),
    ];
    expect(cases.length).toBeGreaterThan(70);
    check(sandbox.at("home"), [...cases, ["briefing --branch ma", "briefing --branch ma"]]);
  });

  test("values are completed by their kind, wherever the command stands", ({ repo }) => {
    repo.write({ "my note.md": "", "folder/x": "", "fold.txt": "" });
    repo.git("branch", "fix/login");
    repo.git("branch", "odd$(touch${IFS}ran)");
    check(repo, [
      ["--vers", "--version"],
      ["help brie", "help briefing"],
      ["--repo folder --json sea", "--repo folder --json search"],
      ["--repo show search --sec", "--repo show search --section"],
      ["handover --file my", "handover --file my note.md"],
      ["briefing --repo fol", "briefing --repo folder"],
      ["search x --branch fi", "search x --branch fix/login"],
      ["search x --branch=fi", "search x --branch=fix/login"],
      ["search --branch=main --sin", "search --branch=main --since"],
      ["done --branch od", "done --branch odd$(touch${IFS}ran)"],
      ["search --section my", "search --section my"],
      ["search my", "search my"],
      ["completion --repo folder z", "completion --repo folder zsh"],
      ["completion bash z", "completion bash z"],
      ["show --clos", "show --clos"],
    ]);
    expect(repo.exists("ran")).toBe(false);
  });
}
