import type { Invocation } from "../commands/command";
import { isTerminal, remark, STDIN } from "../system/process";
import { serveOnStdio } from "./server";

export function run({ world }: Invocation): undefined {
  if (isTerminal(STDIN)) remark("waiting for an MCP client on stdin; Ctrl-D ends it. `majordomus setup` connects one");
  serveOnStdio(world, (message) => remark(message, "mcp: "));
}
