import type { CommandSpec } from "../spec";

export const transferCommands: CommandSpec[] = [];
