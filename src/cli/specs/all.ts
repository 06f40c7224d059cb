import type { CommandSpec } from "../spec";
import { briefing, handover } from "./handover";
import { done, history, start } from "./tasks";
import { doctor, forget, init } from "./upkeep";

const everyday = [handover, briefing, start, done, history];

const upkeep = [init, doctor, forget];

/** In the order of the help. */
export const COMMANDS: readonly CommandSpec[] = [everyday, upkeep].flat();
