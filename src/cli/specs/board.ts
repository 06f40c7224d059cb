import type { CommandSpec } from "../spec";

export const boardCommands: CommandSpec[] = [];
