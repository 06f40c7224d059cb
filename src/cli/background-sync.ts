// The process that `sync --auto` starts, with a worktree as its argument. Nobody reads its output.
import { createWorld } from "../base/world";
import { serveAutoSync } from "../sync/sync";

void serveAutoSync(createWorld(process.argv[2] ?? "", process.env, () => undefined));
