// What `setup` installed, and whether it would work. It only reads: a line in a cloned repository may be anyone's.
import { existsSync } from "node:fs";
import { HOST_TITLES, HOSTS, type Host } from "../../base/conversation";
import { errorMessage } from "../../base/failure";
import type { Environment } from "../../base/world";
import { flagOf, settingsOf } from "../../git/settings";
import type { Place, Program, Scope } from "../../hosts/setup/entry";
import { entriesOf, SETUP_ADAPTERS, troubleOnPath, userPlace, worktreePlace } from "../../hosts/setup/places";
import { installedText } from "../../hosts/setup/plan";
import { findNoteToAdopt } from "../../hosts/setup/setup";
import type { Workspace } from "../../store/workspace";
import { remark, type Finding } from "./finding";

/** One host's hooks in one scope. */
export interface Installation {
  host: Host;
  scope: Scope | "plugin";
  program: Program | undefined;
  /** `setup` would change them, for more than a path. */
  isOld: boolean;
}

export function findInstallations({ world, checkout }: Workspace): { found: Installation[]; unreadable: string[] } {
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
    const isPlugin = places.some((place) => hasPlugin(host, place));
    return isPlugin ? [...setUp, { host, scope: "plugin", program: undefined, isOld: false }] : setUp;
  });
  return { found, unreadable };
}

function hasPlugin(host: Host, place: Place): boolean {
  try {
    return SETUP_ADAPTERS[host].hasPlugin(place);
  } catch {
    // Its host cannot read such settings either.
    return false;
  }
}

function readInstallation(host: Host, place: Place): Installation | undefined {
  const hooks = entriesOf(host, place).find(({ purpose }) => purpose === "hooks");
  const text = hooks && installedText(place, hooks);
  if (text === undefined) return undefined;
  const program = hooks?.programIn?.(text);
  const asInstalled = { ...place, program: place.program && (program ?? place.program) };
  const isOld = entriesOf(host, asInstalled).some(({ purpose, add }) => {
    try {
      return purpose === "hooks" && add(text) !== text;
    } catch {
      // `setup` names what keeps it from changing the file.
      return true;
    }
  });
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
