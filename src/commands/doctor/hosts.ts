// What `setup` installed, and whether it works. Nothing of it is run: a line in a cloned repository may be anyone's.
import { existsSync } from "node:fs";
import { HOST_TITLES, HOSTS, type Host } from "../../base/conversation";
import { errorMessage, orElse } from "../../base/failure";
import { isoSeconds } from "../../base/time";
import type { Environment } from "../../base/world";
import { flagOf, settingsOf } from "../../git/settings";
import type { Place, Program, Scope } from "../../hosts/setup/entry";
import { entriesOf, SETUP_ADAPTERS, troubleOnPath, userPlace, worktreePlace } from "../../hosts/setup/places";
import { installedText } from "../../hosts/setup/plan";
import { findNoteToAdopt } from "../../hosts/setup/setup";
import { readHookRuns, writeHookRun } from "../../store/hook-runs";
import type { Workspace } from "../../store/workspace";
import { fault, remark, type Finding } from "./finding";

/** One host's hooks in one scope. */
interface Installation {
  host: Host;
  scope: Scope | "plugin";
  program: Program | undefined;
  /** `setup` would change them, for more than a path. */
  isOld: boolean;
}

function findInstallations({ world, checkout }: Workspace): { found: Installation[]; unreadable: string[] } {
  const inWorktree = (["project", "local"] as const).map((scope) => worktreePlace(scope, checkout, world.env));
  const places = [...inWorktree, userPlace(world.env)];
  const unreadable: string[] = [];
  const found = HOSTS.flatMap((host): Installation[] => {
    const setUp = places.flatMap((place) => {
      try {
        return readInstallation(host, place) ?? [];
      } catch (error) {
        unreadable.push(errorMessage(error));
        return [];
      }
    });
    // Settings that we cannot read, their host cannot read either.
    const isPlugin = places.some((place) => orElse(false, () => SETUP_ADAPTERS[host].hasPlugin(place)));
    return isPlugin ? [...setUp, { host, scope: "plugin", program: undefined, isOld: false }] : setUp;
  });
  return { found, unreadable };
}

function readInstallation(host: Host, place: Place): Installation | undefined {
  const hooks = entriesOf(host, place).find(({ purpose }) => purpose === "hooks");
  const text = hooks && installedText(place, hooks);
  if (text === undefined) return undefined;
  const program = hooks?.programIn?.(text);
  const asInstalled = { ...place, program: place.program && (program ?? place.program) };
  // `setup` names what keeps it from changing the file.
  const isOld = entriesOf(host, asInstalled).some(
    ({ purpose, add }) => purpose === "hooks" && orElse(true, () => add(text) !== text),
  );
  return { host, scope: place.scope, program, isOld };
}

export function checkSetup(workspace: Workspace): Finding[] {
  const { found, unreadable } = findInstallations(workspace);
  return [
    ...unreadable.map((why) => remark("host_config", why, "mend the file: its host may be unable to read it too")),
    ...found.flatMap(installationRemarks),
    ...twiceRemarks(found),
    ...pathRemarks(found, workspace.world.env),
    ...switchRemarks(workspace),
    ...adoptionRemarks(workspace),
  ];
}

function installationRemarks({ host, scope, program, isOld }: Installation): Finding[] {
  const hooks = `the hooks of ${HOST_TITLES[host]} (${scope})`;
  const remedy = `run \`majordomus setup ${host}${scope === "project" ? "" : ` --${scope}`}\``;
  const gone = program && missingFile(program);
  return [
    ...(isOld ? [remark("old_hooks", `${hooks} are old: they do not do all that this release's do`, remedy)] : []),
    ...(gone ? [remark("program_moved", `${hooks} name ${gone}, which is gone, so they depend on PATH`, remedy)] : []),
  ];
}

/** A project's files are not among them: teammates without the plugin need those. */
function twiceRemarks(found: readonly Installation[]): Finding[] {
  return found.flatMap(({ host, scope }) => {
    const isPlugin = found.some((other) => other.host === host && other.scope === "plugin");
    if (!isPlugin || (scope !== "user" && scope !== "local")) return [];
    const message = `${HOST_TITLES[host]} has the plugin and a set-up (${scope}), so each hook runs twice`;
    return remark("set_up_twice", message, `run \`majordomus setup ${host} --${scope} --remove\``);
  });
}

function pathRemarks(found: readonly Installation[], env: Environment): Finding[] {
  const needsNoPath = ({ scope, program }: Installation): boolean =>
    scope === "plugin" || (program !== undefined && !missingFile(program));
  const isNamed = (host: Host): boolean => found.some((other) => other.host === host && needsNoPath(other));
  const hosts = [...new Set(found.map(({ host }) => host))].filter((host) => !isNamed(host));
  const { program, isMissing } = troubleOnPath(env) ?? {};
  if (hosts.length === 0 || program === undefined) return [];
  const remedy = `\`majordomus setup ${hosts.join(" ")} --user\` names majordomus and Node by their full paths`;
  if (isMissing)
    return [remark("not_on_path", `hooks are set up, but ${program} is not on PATH`, `put it on PATH; or ${remedy}`)];
  const message = `hooks need ${program} on PATH, which a host started from a desktop, or after \`nvm use\`, may lack`;
  return [remark("shell_path_only", message, remedy)];
}

function missingFile({ node, script }: Program): string | undefined {
  return [node, script].find((path) => !existsSync(path));
}

function switchRemarks({ world, checkout }: Workspace): Finding[] {
  if (flagOf(settingsOf(checkout.git), "majordomus.hooks") !== false) {
    const remedy = "`git config majordomus.hooks false` turns hooks off";
    return world.env.MAJORDOMUS_HOOKS === "off" ? [remark("hooks_on", "MAJORDOMUS_HOOKS has no effect", remedy)] : [];
  }
  const message = "hooks are off in this repository: git's majordomus.hooks is false";
  return [remark("hooks_off", message, "`git config majordomus.hooks true` turns them on")];
}

function adoptionRemarks({ store, world }: Workspace): Finding[] {
  const note = findNoteToAdopt(store, world.cwd);
  if (!note) return [];
  return [remark("note_to_adopt", `there is no record yet, but ${note.name} looks like a note`, note.command)];
}

export interface HostStatus {
  host: Host;
  /** Where its hooks are installed. */
  set_up: Installation["scope"][];
  /** When one of its hooks last ran in this repository. */
  last_run: string | null;
}

export function hostStatuses(workspace: Workspace): HostStatus[] {
  // `checkHookRuns` reports runs that cannot be read.
  const runs = orElse([], () => readHookRuns(workspace.store));
  const { found } = findInstallations(workspace);
  return HOSTS.map((host) => {
    const times = runs.filter((run) => run.host === host).map(({ at }) => at);
    return {
      host,
      set_up: found.filter((installation) => installation.host === host).map(({ scope }) => scope),
      last_run: times.length > 0 ? isoSeconds(Math.max(...times)) : null,
    };
  });
}

export function checkHookRuns({ store }: Workspace): Finding[] {
  return readHookRuns(store).flatMap(({ failure, ...run }) => {
    if (!failure) return [];
    const message = `\`hook ${run.event}\` of ${run.host} failed at ${isoSeconds(failure.at)}: ${failure.message}`;
    if (!failure.is_latest) return [remark("hook_failed", message, "none: it has succeeded since")];
    const remedy = `${failure.hint}; its next good run clears this report, and so does \`majordomus doctor --fix\``;
    return [fault("hook_failed", message, remedy, () => writeHookRun(store, run))];
  });
}
