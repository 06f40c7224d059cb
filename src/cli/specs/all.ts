import type { CommandSpec } from "../spec";
import { agentCommands } from "./agents";
import { boardCommands } from "./board";
import { completion } from "./completion";
import { continueSpec } from "./continue";
import { briefing, handover } from "./handover";
import { hook } from "./hook";
import { lookupCommands } from "./lookup";
import { mcpCommands } from "./mcp";
import { restore } from "./restore";
import { done, history, start } from "./tasks";
import { transferCommands } from "./transfer";
import { doctor, forget, init } from "./upkeep";

/** In the order of the help. */
export const COMMANDS: readonly CommandSpec[] = [
  [handover, briefing, continueSpec, start, done, restore],
  [...boardCommands, ...lookupCommands, history],
  [...agentCommands, hook, ...mcpCommands],
  transferCommands,
  [init, doctor, forget, completion],
].flat();
