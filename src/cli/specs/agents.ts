import type { CommandSpec } from "../spec";

export const agentCommands: CommandSpec[] = [];
