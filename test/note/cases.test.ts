import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { refusalOf } from "./refusal";

interface Case {
  name: string;
  note: string;
  valid: boolean;
  missing?: string[];
  stderr_matches?: string;
}

const cases = JSON.parse(readFileSync("test/fixtures/note-cases.json", "utf8")) as Case[];

test.each(cases)("$name", ({ note, valid, missing, stderr_matches: pattern = "" }) => {
  const refusal = refusalOf(Buffer.from(note));
  expect(refusal?.exitCode).toBe(valid ? undefined : 10);
  expect(refusal?.sections).toEqual(missing);
  expect([refusal?.message, ...(refusal?.causes ?? [])].join("\n")).toMatch(new RegExp(pattern));
});
