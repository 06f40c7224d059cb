import type { CommandSpec } from "../spec";

export const lookupCommands: CommandSpec[] = [];
