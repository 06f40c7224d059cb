// Runs each `console` block of the README and the guide on a terminal, and holds the output against what the page shows.
// Each section starts from a fresh project. `<!-- scene: NAME -->` plays what happens between the reader's commands.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect } from "vitest";
import { PROJECT, test, type Sandbox } from "../support/sandbox";
import { minute, newProject, SCENES } from "./scenes";

const STEP = /^<!-- scene: (.*) -->$|^```console\n([^]*?)^```$/gm;
/** A command goes on after a backslash, and through a here-document. A comment gives any exit status but 0. */
const COMMAND = /^\$ ((?:.*\\\n)*(?:.*<<'EOF'\n[^]*?^EOF|.*))\n((?:(?!\$ ).*\n)*)/gm;
const ID = /\b[0-9a-f]{7,16}\b/g;

/** A slow command shows its progress, and then erases that line. */
const asSeen = (output: string) =>
  output
    .split("\r\n")
    .map((line) => line.split("\r\u001b[K").at(-1))
    .join("\n");

/** A line of `…` stands for any lines, and `…` within a line for the rest of it. An id stands for one real id. */
function patternOf(shown: string, ids: Map<string, string>) {
  const unseen = new Set<string>();
  const source = shown
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(ID, (id) => {
      if (ids.has(id)) return ids.get(id)!;
      if (unseen.has(id)) return `\\k<_${id}>`;
      unseen.add(id);
      return `(?<_${id}>[0-9a-f]{${id.length}})`;
    })
    .replace(/^…\n/gm, "(?:.*\\n)+?")
    .replaceAll("…", ".+");
  return new RegExp(`^${source}$`);
}

function follow(section: string, sandbox: Sandbox) {
  let here = newProject(sandbox);
  const ids = new Map<string, string>();
  for (const [, scene, block] of section.matchAll(STEP)) {
    if (scene) {
      SCENES[scene](here);
      continue;
    }
    const commands = [...block.matchAll(COMMAND)];
    expect(commands.map(([text]) => text).join("")).toBe(block);
    for (const [, command, shown] of commands) {
      const folder = /^cd (\S+)$/.exec(command)?.[1];
      if (folder) here = sandbox.at(resolve(here.root, folder));
      const typed = folder ? "true" : command.replace(ID, (id) => ids.get(id) ?? id);
      const ran = here.onTerminal(typed, { env: { ...minute(4).env, NO_COLOR: "1", COLUMNS: "100" } });
      const output = asSeen(ran.stdout).replaceAll(sandbox.dir, "/home/you");
      const match = patternOf(shown, ids).exec(output);
      if (!match) expect.soft(output, command).toBe(shown);
      for (const [name, id] of Object.entries(match?.groups ?? {})) ids.set(name.slice(1), id);
      expect.soft(ran.status, command).toBe(Number(/# exits (\d+)/.exec(command)?.[1] ?? 0));
    }
  }
}

describe.each(["README.md", "docs/guide.md"])("%s", (page) => {
  const sections = readFileSync(resolve(PROJECT, page), "utf8").split(/^## (?=[^\n]*\n\n)/m);
  for (const section of sections.filter((text) => text.includes("```console"))) {
    test(section.split("\n")[0], ({ sandbox }) => follow(section, sandbox));
  }
});

test("the guide has no block that is not run", () => {
  const fences = readFileSync(resolve(PROJECT, "docs/guide.md"), "utf8").match(/^\s*```\w+/gm);
  expect(new Set(fences?.map((fence) => fence.replace(/^\n+/, "")))).toEqual(new Set(["```console"]));
});
