import { join } from "node:path";
import type { Environment } from "../base/world";
import { readPlainFile } from "../system/files";
import { gitFailure, runGit, splitLines, tryGit, type Git } from "./run";

export interface Setting {
  /** As git lists it: lower case, but for the subsection. */
  key: string;
  value: string;
  /** Given by `git -c` or the environment. */
  isFromCommand?: boolean;
}

const MAX_FILE_BYTES = 1024 * 1024;
// What decides where a URL leads, how to get there, and as whom.
const TRANSPORT_KEY = /^(?:url|credential|http|ssh|protocol)\.|^core\.(?:sshcommand|gitproxy|askpass)$/;

/** Every setting that applies in a repository, the weakest first, with conditional includes decided. */
export function readSettings(git: Git): Setting[] {
  const fields = runGit(git, ["config", "--list", "-z", "--show-scope"]).split("\0");
  const settings: Setting[] = [];
  for (let index = 0; index + 1 < fields.length; index += 2) {
    const [key = "", ...lines] = (fields[index + 1] ?? "").split("\n");
    // A key with no value at all means true.
    const value = lines.length === 0 ? "true" : lines.join("\n");
    settings.push({ key, value, isFromCommand: fields[index] === "command" });
  }
  return settings;
}

/** The keys under `majordomus.` that are set to false, of these. Throws when one is neither true nor false. */
export function switchedOff(git: Git, names: readonly string[]): string[] {
  const args = ["config", "--type=bool", "--get-regexp", `^majordomus\\.(${names.join("|")})$`];
  const result = tryGit(git, args);
  if (result.status !== 0 && result.status !== 1) throw gitFailure(args, result);
  const lines = splitLines(result.stdout.toString());
  return names.filter((name) => lines.findLast((line) => line.startsWith(`majordomus.${name} `))?.endsWith(" false"));
}

export function valuesOf(settings: readonly Setting[], wanted: string): string[] {
  return settings.filter(({ key }) => key === wanted).map(({ value }) => value);
}

export function valueOf(settings: readonly Setting[], wanted: string): string | undefined {
  return valuesOf(settings, wanted).at(-1);
}

/** Undefined when it is not set. */
export function flagOf(settings: readonly Setting[], wanted: string): boolean | undefined {
  const value = valueOf(settings, wanted);
  return value === undefined ? undefined : !/^(?:|false|no|off|0)$/i.test(value);
}

/** As in `Name <address>`. */
export function ownCommitter(git: Git): string {
  return runGit(git, ["var", "GIT_COMMITTER_IDENT"]).replace(/>[^>]*$/, ">");
}

/** What another repository, which sees `there` by itself, must be told to reach a remote as the project does. */
export function transportSettings(project: readonly Setting[], there: readonly Setting[]): Setting[] {
  const wanted = project.filter(({ key, isFromCommand }) => isFromCommand === true || TRANSPORT_KEY.test(key));
  const seen = there.filter(({ key }) => TRANSPORT_KEY.test(key));
  const isSame = (left: Setting, right: Setting | undefined): boolean =>
    left.key === right?.key && left.value === right.value;
  const firstUnseen = wanted.findIndex((setting, index) => !isSame(setting, seen[index]));
  // Headers add up, and a server may refuse one that comes twice.
  return (firstUnseen === -1 ? [] : wanted.slice(firstUnseen)).filter(
    (setting) => !setting.key.endsWith(".extraheader") || !seen.some((other) => isSame(setting, other)),
  );
}

/** Through the environment, because a setting may hold a token: that must be neither on disk nor in `ps`. */
export function withSettings(git: Git, settings: readonly Setting[]): Git {
  const env: Record<string, string | undefined> = { ...git.env, GIT_CONFIG_COUNT: String(settings.length) };
  delete env.GIT_CONFIG_PARAMETERS;
  settings.forEach(({ key, value }, index) => {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  });
  return { cwd: git.cwd, env, deadline: git.deadline };
}

/** Where nearly all settings stand, for a caller that has no time to ask git. */
export function usualConfigFiles({ env, commonDir = "" }: Pick<Git, "env" | "commonDir">): string[] {
  return [
    join(commonDir, "config"),
    env.GIT_CONFIG_GLOBAL ?? join(env.HOME ?? env.USERPROFILE ?? "", ".gitconfig"),
    personalFile(env, "config"),
  ];
}

export function personalFile(env: Environment, name: string): string {
  return `${env.XDG_CONFIG_HOME ?? `${env.HOME ?? env.USERPROFILE ?? ""}/.config`}/git/${name}`;
}

/** Those that can be read, one after the other. */
export function textOfFiles(paths: readonly string[]): string {
  const files = paths.map((path) => readPlainFile(path, MAX_FILE_BYTES, "follow"));
  return files.map((file) => (file.kind === "read" ? file.bytes.toString() : "")).join("\n");
}
