import { counted, safeLine } from "../base/text";
import { describeAge } from "../base/time";
import { asLines, painter, STDOUT } from "../system/process";
import type { Invocation, Outcome } from "./command";
import { diagnose } from "./doctor/doctor";
import type { HostStatus } from "./doctor/hosts";

const FAULT_FOUND = 10;

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const diagnosis = await diagnose(world, { fix: flags.has("fix") });
  const { locations, snapshots, hosts, findings, fixed, ok } = diagnosis;
  const paint = painter(STDOUT, world.env);
  const faults = findings.filter(({ severity }) => severity === "fault").length;
  const lines = [
    `Policy: ${safeLine(locations.policy)}${diagnosis.has_policy ? "" : " (none: the defaults hold)"}`,
    ...locations.stores.map((store) => `Store: ${safeLine(store)}`),
    `Vault: ${safeLine(locations.vault)}`,
    `Snapshots: ${snapshots.count}, in ${Math.ceil(snapshots.bytes / 1024)} KiB`,
    ...hosts.map((status) => hostLine(status, world.now())),
    "",
    ...fixed.map(({ message }) => `${paint("green", "fixed:")} ${safeLine(message)}`),
    ...findings.flatMap(({ severity, message, remedy }) => [
      `${paint(severity === "fault" ? "red" : "yellow", `${severity}:`)} ${safeLine(message)}`,
      `  remedy: ${safeLine(remedy)}`,
    ]),
    ok ? "No faults." : `${counted(faults, "fault")}.`,
  ];
  return { json: diagnosis, text: asLines(lines), exitCode: ok ? 0 : FAULT_FOUND };
}

function hostLine({ host, set_up: scopes, last_run: lastRun }: HostStatus, now: number): string {
  const state = scopes.length > 0 ? `set up (${scopes.join(", ")})` : "not set up";
  if (lastRun !== null) return `Host ${host}: ${state}; a hook last ran ${describeAge(Date.parse(lastRun), now)}`;
  return `Host ${host}: ${state}${scopes.length > 0 ? "; no hook has run here yet" : ""}`;
}
