// What the real clients sent and wrote when run against the mock model, without their system prompts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/sandbox";

export const fixture = (name: string) => join(PROJECT, "test/fixtures/hosts", `${name}.jsonl`);
export const linesOf = (name: string) => readFileSync(fixture(name), "utf8").trimEnd().split("\n");
export const jsonLines = (entries: unknown[]) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
