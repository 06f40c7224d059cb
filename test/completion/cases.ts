import { expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";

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

  test("commands, flags and choices are completed outside a repository", ({ sandbox }) => {
    check(sandbox.at("home"), [
      ["hando", "handover"],
      ["handover --resol", "handover --resolve"],
      ["hook start --host cl", "hook start --host claude"],
      ["briefing --branch ma", "briefing --branch ma"],
    ]);
  });

  test("values are completed by their kind, wherever the command stands", ({ repo }) => {
    repo.write({ "my note.md": "", "folder/x": "", "fold.txt": "" });
    repo.git("branch", "fix/login");
    repo.git("branch", "odd$(touch${IFS}ran)");
    repo.git("remote", "add", "backup", "../backup.git");
    check(repo, [
      ["sync ba", "sync backup"],
      ["log my", "log my note.md"],
      ["handover --file=my", "handover --file=my note.md"],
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

  test("ids are completed, and branches that only a note still names, also in the repository of --repo", ({
    repo,
    sandbox,
  }) => {
    repo.git("switch", "-qc", "gone");
    const id = repo.handOver(note("fix: the `login` $(touch ran)")).id.slice(-16);
    repo.git("switch", "-q", "main");
    repo.git("branch", "-D", "gone");
    const otherId = sandbox.repo("other").handOver().id.slice(-16);
    check(repo, [
      ["show ", `show ${id}`],
      [`forget ${otherId} ${id.slice(0, 3)}`, `forget ${otherId} ${id}`],
      ["done --branch go", "done --branch gone"],
      ["--repo ../other show ", `--repo ../other show ${otherId}`],
      ["show --repo=../other ", `show --repo=../other ${otherId}`],
      [`history --task ${id.slice(0, 3)}`, `history --task ${id.slice(0, 3)}`],
    ]);
    expect(repo.exists("ran")).toBe(false);
  });
}

/** `listed` gives what the shell shows when it is asked for the choices after the typed line. */
export function showsObjectives(listed: (place: Repo, typed: string) => string) {
  test("each id is listed with its Objective", ({ repo }) => {
    const ids = ["fix: the login", "write the guide"].map((objective) => repo.handOver(note(objective)).id.slice(-16));
    const shown = listed(repo, "show ");
    expect(shown).toMatch(new RegExp(`${ids[0]}[\\s-]+fix: the login \\(main\\)`));
    expect(shown).toMatch(new RegExp(`${ids[1]}[\\s-]+write the guide \\(main\\)`));
  });

  test("where a thread is meant, each unfinished one is listed once", ({ repo }) => {
    const ids = ["one", "one", "two", "three"].map((objective, at) =>
      repo.handOver(note(objective), ...(at > 1 ? ["--new"] : [])).id.slice(-16),
    );
    repo.json("done", "--thread", ids[3]);
    for (const shown of [listed(repo, "continue "), listed(repo, "done --thread ")])
      expect(ids.map((id) => shown.includes(id))).toEqual([false, true, true, false]);
  });
}
