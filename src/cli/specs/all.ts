import type { CommandSpec } from "../../commands/command";
import { hook, mcp, setup } from "./agents";
import { briefing, continueSpec, handover, restore } from "./handover";
import { board, log, search, show } from "./lookup";
import { done, history, start } from "./tasks";
import { exportSpec, importSpec, sync } from "./transfer";
import { completion, doctor, forget, init } from "./upkeep";

/** In the order of the help. */
export const COMMANDS: readonly CommandSpec[] = [
  [handover, briefing, continueSpec, start, done, restore],
  [board, log, show, search, history],
  [setup, hook, mcp],
  [sync, exportSpec, importSpec],
  [init, doctor, forget, completion],
].flat();
