import type { Caller } from "../base/conversation";
import { hostOfEnvironment } from "../base/hosts";
import type { Workspace } from "./workspace";

/** `told` is what a hook's payload or an MCP request says, which outranks the environment. */
export function identifyCaller({ world }: Workspace, told?: Caller): Caller {
  return told ?? { host: hostOfEnvironment(world.env) };
}
