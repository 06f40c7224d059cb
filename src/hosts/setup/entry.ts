import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import type { Environment } from "../../base/world";

/** For the team, for this user in this repository, or for this user everywhere. */
export type Scope = "project" | "local" | "user";

/** One installation of ours, by absolute paths. */
export interface Program {
  node: string;
  script: string;
}

export interface Place {
  scope: Scope;
  /** The worktree's root, or the home folder for the scope `user`. */
  root: string;
  home: string;
  env: Environment;
  /** Only personal configuration names it: what is committed must work on every machine. */
  program?: Program;
  /** In the scope `local`: the root of the repository's main worktree. */
  mainRoot?: string;
}

/** Something of ours in one file. A file's text is undefined when there is no such file. */
export interface ConfigEntry {
  path: string;
  purpose: "hooks" | "mcp" | "instructions" | "skill";
  /** It lies among the user's own files, whatever the scope. */
  isInHome?: boolean;
  /** Brings up to date what we wrote, and leaves alone what the user has edited. */
  add: (text: string | undefined) => string;
  /** Takes out what `add` put in, in this release or an earlier one. */
  remove: (text: string) => string | undefined;
  isIn: (text: string) => boolean;
  /** The installation that its hooks name there. */
  programIn?: (text: string) => Program | undefined;
}

/** Where one host keeps its configuration, and what ours is in it. */
export interface SetupAdapter {
  /** Its programs, as PATH would hold them. */
  programs: readonly string[];
  /** Paths that show that a project uses it. */
  traces: readonly string[];
  /** Whether it reads a file of the project that is meant for one user. */
  hasLocalScope: boolean;
  entries: (place: Place) => ConfigEntry[];
  /** Whether our package is installed there as its plugin, and not turned off. */
  hasPlugin: (place: Place) => boolean;
  /** What only the user can do. */
  nextSteps: (scope: Scope) => string[];
}

/** How a host names our plugin in its settings, with whichever marketplace or version it came from. */
export const PLUGIN_NAME = /^majordomus(@|$)/;

/** The text of a file cannot take our entry. */
export class UnfitFile extends Error {}

const MAX_BYTES = 64 * 1024 * 1024;

/** Undefined when there is no such file. */
export function readConfig(path: string): string | undefined {
  if (!fs.existsSync(path)) return undefined;
  const stats = fs.statSync(path);
  if (!stats.isFile()) throw new UnfitFile("it is not a plain file");
  if (stats.size > MAX_BYTES) throw new UnfitFile("it is larger than 64 MiB");
  const bytes = fs.readFileSync(path);
  if (!isUtf8(bytes)) throw new UnfitFile("it is not UTF-8");
  return bytes.toString();
}

interface OwnFile extends Pick<ConfigEntry, "path" | "purpose" | "isIn" | "programIn"> {
  content: string;
  /** What such a file is called. */
  noun: string;
}

/** A file that is ours from its first line to its last. */
export function ownFileEntry({ content, noun, ...entry }: OwnFile): ConfigEntry {
  return {
    ...entry,
    add: (text) => {
      if (text !== undefined && !entry.isIn(text))
        throw new UnfitFile(`it is a ${noun} that \`majordomus setup\` did not write`);
      // Git may have changed its line ends.
      return text?.replaceAll("\r\n", "\n") === content ? text : content;
    },
    remove: (text) => (entry.isIn(text) ? undefined : text),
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
