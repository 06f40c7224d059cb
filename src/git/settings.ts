import { runGit, type Git, type Setting } from "./run";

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

/** The same, read once for a checkout. */
export function settingsOf(git: Git): Setting[] {
  return git.read ? (git.read.settings ??= readSettings(git)) : readSettings(git);
}

/** The names under a section, as `lfs` in `filter.lfs.clean`. */
function subsections(git: Git, section: string): string[] {
  const keys = settingsOf(git).filter(({ key }) => key.startsWith(`${section}.`));
  return [...new Set(keys.flatMap(({ key }) => /^\w+\.(.+)\.\w+$/s.exec(key)?.[1] ?? []))];
}

export function filterNames(git: Git): string[] {
  return subsections(git, "filter");
}

/**
 * Git that starts none of the user's programs. A filter can be slow or absent, and the likes of LFS store every version
 * that they are shown. A hook or a monitor may be a file that a snapshot from elsewhere has just written.
 */
export function inertGit(git: Git, alsoHooks?: "and hooks"): Git {
  const off = filterNames(git).flatMap((name) => [
    { key: `filter.${name}.clean`, value: "" },
    { key: `filter.${name}.process`, value: "" },
    { key: `filter.${name}.required`, value: "false" },
  ]);
  return withFurtherSettings(git, alsoHooks ? [...off, ...withoutHooks(git)] : off);
}

export function withoutHooks(git: Git): Setting[] {
  return [
    { key: "core.hooksPath", value: "/dev/null" },
    { key: "core.fsmonitor", value: "" },
    // From git 2.54 a hook can also stand in the settings, where `core.hooksPath` does not reach it.
    ...subsections(git, "hook").flatMap((name) => [
      { key: `hook.${name}.event`, value: "" },
      { key: `hook.${name}.enabled`, value: "false" },
    ]),
  ];
}

export function withFurtherSettings(git: Git, further: readonly Setting[]): Git {
  if (further.length === 0) return git;
  const given = settingsOf(git).filter(({ isFromCommand }) => isFromCommand);
  return { ...git, env: withSettings(git, [...given, ...further]).env };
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
