import * as fs from "node:fs";
import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import type { Environment } from "../../base/world";
import type { Checkout } from "../../git/checkout";
import { withSlashes } from "../../system/files";
import { homeOf } from "../../system/process";

/** For the team, for this user in this repository, or for this user everywhere. */
export type Scope = "project" | "local" | "user";

/** One installation of ours, by absolute paths. */
export interface Program {
  node: string;
  script: string;
}

export interface Place {
  scope: Scope;
  /** The worktree's root, or the home folder for the scope `user`, which has no `checkout`. */
  root: string;
  checkout?: Checkout;
  env: Environment;
  /** Only personal configuration names it: what is committed must work on every machine. */
  program?: Program;
}

/** Something of ours in one file. A file's text is undefined when there is no such file. */
export interface ConfigEntry {
  path: string;
  isSkill?: boolean;
  /** Brings up to date what we wrote, and leaves alone what the user has edited. */
  add: (text: string | undefined, program?: Program) => string;
  /** Takes out what `add` put in, in this release or an earlier one. */
  remove: (text: string) => string | undefined;
  isIn: (text: string) => boolean;
  /** The installation that its hooks name there. */
  programIn?: (text: string) => Program | undefined;
}

/** The text of a file cannot take our entry. */
export class UnfitFile extends Error {}

export function placeOf(scope: Scope, env: Environment, checkout: Checkout | undefined): Place {
  // Windows takes slashes too, and no shell mistakes them. All our bundles lie in one folder.
  const program = { node: withSlashes(process.execPath), script: withSlashes(join(__dirname, "majordomus.js")) };
  if (scope === "user" || !checkout) return { scope, root: homeOf(env), env, program };
  return { scope, root: checkout.root, checkout, env, program: scope === "local" ? program : undefined };
}

export function readConfig(path: string): string | undefined {
  if (!fs.existsSync(path)) return undefined;
  const stats = fs.statSync(path);
  if (!stats.isFile() || stats.size > 64 * 1024 * 1024) throw new UnfitFile("it is not a plain file of at most 64 MiB");
  const bytes = fs.readFileSync(path);
  if (!isUtf8(bytes)) throw new UnfitFile("it is not UTF-8");
  return bytes.toString();
}

/** A file that is ours from its first line to its last, as long as it has our mark. */
export function ownFileEntry(path: string, mark: RegExp, write: (program?: Program) => string): ConfigEntry {
  const isSkill = path.endsWith("SKILL.md");
  return {
    path,
    isSkill,
    isIn: (text) => mark.test(text),
    add: (text, program) => {
      if (text !== undefined && !mark.test(text))
        throw new UnfitFile(`it is a ${isSkill ? "skill" : "plugin"} that \`majordomus setup\` did not write`);
      // Git may have changed its line ends.
      return text?.replaceAll("\r\n", "\n") === write(program) ? text : write(program);
    },
    remove: (text) => (mark.test(text) ? undefined : text),
  };
}

export function joinLines(lines: readonly string[], like: string): string {
  return lines.map((line) => line + (like.includes("\r\n") ? "\r\n" : "\n")).join("");
}

/** Adds lines at the end, after a blank one. A file with no final newline, as an empty one is, still has none. */
export function appendBlock(text: string | undefined, lines: readonly string[]): string {
  if (text === undefined) return joinLines(lines, "");
  if (text.endsWith("\n")) return text + joinLines(["", ...lines], text);
  return text + joinLines(text === "" ? lines : ["", "", ...lines], text).trimEnd();
}

/** Takes out whole lines, and what `appendBlock` put before them. Undefined where it had made the file. */
export function withoutBlock(text: string, start: number, end: number): string | undefined {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  if (after === "" && !text.endsWith("\n")) return before.replace(/(\r\n\r\n|\n\n|\r?\n)$/, "");
  if (before === "") return after === "" ? undefined : after.replace(/^\r?\n/, "");
  const isSetApart = after === "" || /^\r?\n/.test(after);
  return (isSetApart ? before.replace(/\n\r?\n$/, "\n") : before) + after;
}
