import type { CommandSpec } from "../spec";

export const completionCommands: CommandSpec[] = [];
