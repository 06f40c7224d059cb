// What `setup` installed, and whether it works. Nothing of it is run: a line in a cloned repository may be anyone's.
import { existsSync, lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { HOST_TITLES, HOSTS, type Host } from "../../base/conversation";
import { errorMessage, orElse } from "../../base/failure";
import { quotePath } from "../../base/text";
import { isoSeconds } from "../../base/time";
import type { Environment } from "../../base/world";
import { flagOf, settingsOf } from "../../git/settings";
import { entriesOf, hasPlugin, troubleOnPath } from "../../hosts/setup/configs";
import { placeOf, type Scope } from "../../hosts/setup/entry";
import { installedText } from "../../hosts/setup/plan";
import { fileNames, readCatalog } from "../../store/catalog";
import { readHookRuns, writeHookRun } from "../../store/hook-runs";
import type { Store, Workspace } from "../../store/workspace";
import { listFolder, withSlashes } from "../../system/files";
import { fault, remark, type Finding } from "./finding";

export interface HostStatus {
  host: Host;
  /** Where its hooks are installed. */
  set_up: (Scope | "plugin")[];
  /** When one of its hooks last ran in this repository. */
  last_run: string | null;
}

interface Installation extends Pick<HostStatus, "host" | "set_up"> {
  findings: Finding[];
  /** None of its hooks names a program that is there. */
  needsPath: boolean;
}

/** How hand-kept notes are named, the likeliest first. */
const NOTE_NAMES = [
  /^hand[-_ ]?(?:off|over)\.\w+$/i,
  /(?<![a-z])hand[-_ ]?(?:off|over)(?!.*template)/i,
  /^(?:next[-_ ]?(?:session|steps)|session[-_ ]?(?:notes|state|summary)|continue(?:[-_ ]here)?|progress)\.\w+$/i,
];

export function checkSetup(workspace: Workspace): Finding[] {
  const { world, store, checkout } = workspace;
  const examined = HOSTS.map((host) => examine(workspace, host));
  const needPath = examined.filter(({ needsPath }) => needsPath).map(({ host }) => host);
  const findings = [...examined.flatMap((each) => each.findings), ...pathRemarks(needPath, world.env)];
  if (flagOf(settingsOf(checkout.git), "majordomus.hooks") === false) {
    const message = "hooks are off in this repository: git's majordomus.hooks is false";
    findings.push(remark("hooks_off", message, "`git config majordomus.hooks true` turns them on"));
  } else if (world.env.MAJORDOMUS_HOOKS === "off") {
    findings.push(remark("hooks_on", "MAJORDOMUS_HOOKS has no effect", "run `git config majordomus.hooks false`"));
  }
  const { name, command } = findNoteToAdopt(store, world.cwd) ?? {};
  if (command) findings.push(remark("note_to_adopt", `there is no record yet, but ${name} looks like a note`, command));
  return findings;
}

export function hostStatuses(workspace: Workspace): HostStatus[] {
  // `checkHookRuns` reports runs that cannot be read.
  const runs = orElse([], () => readHookRuns(workspace.store));
  return HOSTS.map((host) => {
    const last = Math.max(...runs.filter((run) => run.host === host).map(({ at }) => at));
    return { host, set_up: examine(workspace, host).set_up, last_run: last > -Infinity ? isoSeconds(last) : null };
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

/** A note that was kept by hand at the root of a repository with no record yet, and what to run in `cwd` to store it. */
export function findNoteToAdopt(store: Store, cwd: string): { name: string; command: string } | undefined {
  const names = listFolder(store.root).filter((name) => /\.(?:md|markdown|txt)$/i.test(name));
  const name = NOTE_NAMES.flatMap((pattern) => names.filter((each) => pattern.test(each)).sort()).find((each) => {
    // Not a link: in a cloned repository it could lead to any file of the user's.
    const stats = lstatSync(join(store.root, each), { throwIfNoEntry: false });
    return stats?.isFile() && stats.size > 0;
  });
  if (name === undefined || fileNames(readCatalog(store)).length > 0) return undefined;
  const path = withSlashes(relative(cwd, join(store.root, name)));
  return { name, command: `majordomus handover --file ${quotePath(path)}` };
}

function pathRemarks(hosts: Host[], env: Environment): Finding[] {
  const { program, isMissing } = troubleOnPath(env) ?? {};
  if (hosts.length === 0 || program === undefined) return [];
  const remedy = `\`majordomus setup ${hosts.join(" ")} --user\` names majordomus and Node by their full paths`;
  if (isMissing)
    return [remark("not_on_path", `hooks are set up, but ${program} is not on PATH`, `put it on PATH; or ${remedy}`)];
  const message = `hooks need ${program} on PATH, which a host started from a desktop, or after \`nvm use\`, may lack`;
  return [remark("shell_path_only", message, remedy)];
}

function examine({ world, checkout }: Workspace, host: Host): Installation {
  const places = (["project", "local", "user"] as const).map((scope) => placeOf(scope, world.env, checkout));
  const isPlugin = places.some((place) => hasPlugin(host, place));
  const scopes: HostStatus["set_up"] = [];
  const findings: Finding[] = [];
  let isNamed = isPlugin;
  for (const place of places) {
    const { scope } = place;
    const [hooks] = entriesOf(host, place);
    let text: string | undefined;
    try {
      text = hooks && installedText(place, hooks);
    } catch (error) {
      findings.push(remark("host_config", errorMessage(error), "mend the file: its host may be unable to read it too"));
    }
    if (!hooks || text === undefined) continue;
    scopes.push(scope);
    const program = hooks.programIn?.(text);
    const gone = program && [program.node, program.script].find((path) => !existsSync(path));
    isNamed ||= program !== undefined && !gone;
    const subject = `the hooks of ${HOST_TITLES[host]} (${scope})`;
    const setup = `majordomus setup ${host}${scope === "project" ? "" : ` --${scope}`}`;
    const run = `run \`${setup}\``;
    // Another path alone does not make them old. `setup` names what keeps it from changing the file.
    if (orElse(true, () => hooks.add(text, place.program && (program ?? place.program)) !== text))
      findings.push(remark("old_hooks", `${subject} are old: they do not do all that this release's do`, run));
    if (gone) findings.push(remark("program_moved", `${subject} name ${gone}, which is gone, so they need PATH`, run));
    // Teammates without the plugin need a project's files.
    if (isPlugin && scope !== "project")
      findings.push(remark("set_up_twice", `${subject} repeat those of its plugin`, `run \`${setup} --remove\``));
  }
  if (isPlugin) scopes.push("plugin");
  return { host, set_up: scopes, findings, needsPath: scopes.length > 0 && !isNamed };
}
