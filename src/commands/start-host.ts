// `continue --in HOST`: starts a host on a piece of work.
import { once } from "node:events";
import { HOST_TITLES, HOSTS, type Host } from "../base/conversation";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { ADAPTERS } from "../hosts/list";
import { OUR_VOICE } from "../hosts/payload";
import { exitStatus, findProgram, startProgram } from "../system/programs";

export function findHostProgram({ env }: World, host: Host): string {
  const programOf = (each: Host): string | undefined =>
    ADAPTERS[each].programs.map((name) => findProgram(name, env)).find(Boolean);
  const program = programOf(host);
  if (program !== undefined) return program;
  const others = HOSTS.filter(programOf);
  const names = ADAPTERS[host].programs.join(" or ");
  throw new Failure("not_found", `${HOST_TITLES[host]} is not installed: there is no ${names} on PATH`, {
    hint: others.length > 0 ? `install it, or name one that is: ${others.join(", ")}` : "install it, and try again",
  });
}

/**
 * Runs the host to its end, and returns its exit status. `work` is what `continue` takes to find the work again:
 * anyone on the machine can read a program's arguments, so they hold nothing else.
 */
export async function startHost(world: World, host: Host, work: string | undefined, own: string[]): Promise<number> {
  const command = work === undefined ? "majordomus continue" : `majordomus continue ${work}`;
  const prompt = `${OUR_VOICE}run \`${command}\`, and carry on with the work that it describes.`;
  // Started from another agent's shell, it would pass for that one.
  const outer = Object.values(ADAPTERS).flatMap(({ markers, conversationVariable }) => [
    ...markers,
    conversationVariable,
  ]);
  const inherited = Object.fromEntries(Object.entries(world.env).filter(([name]) => !outer.includes(name)));
  const env = { ...inherited, PWD: world.cwd };
  const args = ADAPTERS[host].chatArguments(prompt, own);
  const child = startProgram(findHostProgram(world, host), args, { cwd: world.cwd, env, stdio: "inherit" });
  // The terminal gives Ctrl-C to the host as well, which decides what it means.
  process.on("SIGINT", () => undefined);
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  const [status, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
  return exitStatus({ status, signal });
}
