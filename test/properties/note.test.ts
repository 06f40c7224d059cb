import fc from "fast-check";
import { expect, test } from "vitest";
import { firstLine, sectionLines, splitNote } from "../../src/note/sections";
import { validateNote } from "../../src/note/validate";
import { blankNote } from "../../src/note/vocabulary";
import { DEFAULT_POLICY } from "../../src/policy/policy";
import { failureOf, refusalOf, requiring } from "../note/refusal";
import { noteLike } from "./markdown";
import { runs } from "./runs";

const bytes = fc
  .tuple(
    fc.constantFrom("", "", "efbbbf", "fffe", "feff"),
    fc.array(fc.oneof(fc.uint8Array({ maxLength: 2 }), noteLike), { maxLength: 3 }),
  )
  .map(([mark, parts]) => Buffer.concat([Buffer.from(mark, "hex"), ...parts.map((part) => Buffer.from(part))]));

test("any bytes are accepted or refused in short, safe lines", () => {
  fc.assert(
    fc.property(bytes, (input) => {
      const refusal = refusalOf(input);
      expect(refusal?.exitCode ?? 10).toBe(10);
      for (const cause of refusal?.causes ?? []) expect(cause).toMatch(/^line [1-9]\d*: [^\0-\x1f]{1,250}$/);
    }),
    runs(1000),
  );
});

test("readers take any text, and see the sections that the validator sees", () => {
  fc.assert(
    fc.property(noteLike, (note) => {
      const { sections, rest } = splitNote(note, DEFAULT_POLICY);
      const refusal = failureOf(() => validateNote(note, DEFAULT_POLICY));
      const unfilled = DEFAULT_POLICY.requiredSections.filter((name) => !sections.some((one) => one.name === name));
      if (refusal?.code !== "computed_field") expect(unfilled).toEqual(refusal?.sections ?? []);
      if (sections.length === 0) expect(rest).toBe(note);
      expect(firstLine(note)).not.toContain("\n");
    }),
    runs(1000),
  );
});

test("the ranges of any name are in order and inside the note", () => {
  fc.assert(
    fc.property(noteLike, fc.oneof(fc.constantFrom("Goal", "Plan", "Current State"), noteLike), (note, name) => {
      let end = 0;
      for (const { first, last } of sectionLines(note, name, DEFAULT_POLICY)) {
        expect(end < first && first <= last).toBe(true);
        end = last;
      }
      expect(end).toBeLessThanOrEqual(note.split("\n").length);
    }),
    runs(500),
  );
});

test("whatever a policy calls a section, its blank note is refused until it is filled", () => {
  const name = fc
    .oneof(fc.string({ maxLength: 20 }), fc.string({ unit: "grapheme" }), noteLike)
    .map((text) => text.replace(/[\0-\x1f\x7f-\x9f\u2028\u2029]/g, " ").trim())
    .filter((text) => text !== "" && text.length <= 200);
  fc.assert(
    fc.property(name, (section) => {
      const rules = requiring(section);
      expect(refusalOf(blankNote(rules), rules)?.sections).toEqual([section]);
      expect(refusalOf(`${blankNote(rules)}text\n`, rules)).toBeUndefined();
    }),
    runs(1000),
  );
});
