import { serveOnStdio } from "../../mcp/server";
import type { Invocation } from "../spec";
import { isTerminal, remark, STDIN } from "../terminal";

export function run({ world }: Invocation): undefined {
  if (isTerminal(STDIN)) remark("waiting for an MCP client on stdin; Ctrl-D ends it. `majordomus setup` connects one");
  serveOnStdio(world, (message) => remark(message, "mcp: "));
}
