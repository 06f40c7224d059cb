import type { CommandSpec } from "../spec";

export const mcpCommands: CommandSpec[] = [];
