import { describe, expect, test } from "vitest";
import { firstLine, sectionLines, splitNote } from "../../src/note/sections";
import { DEFAULT_POLICY } from "../../src/policy/policy";

const NOTE = [
  "# Handoff",
  "## Next Steps",
  "",
  "    npm test",
  "",
  "## **Goal: fix it**",
  "properly",
  "## Status",
  "<state>",
  "## Decisions",
  "### Storage",
  "files",
  "## Next steps (later)",
  "### Docs",
  "write them",
  "",
].join("\n");

describe("splitNote", () => {
  test("gives the filled sections in the policy's order, and every other line", () => {
    expect(splitNote(NOTE, DEFAULT_POLICY)).toEqual({
      sections: [
        { name: "Objective", text: "fix it\nproperly" },
        { name: "Next Action", text: "## Next Steps\n    npm test\n\n## Next steps (later)\n### Docs\nwrite them" },
      ],
      rest: "# Handoff\n## Status\n<state>\n## Decisions\n### Storage\nfiles\n",
    });
  });

  test("leaves out a heading's underline", () => {
    expect(splitNote("Goal\n====\nfix it", DEFAULT_POLICY)).toEqual({
      sections: [{ name: "Objective", text: "fix it" }],
      rest: "",
    });
  });

  test("takes a heading with 8 MiB of spaces", () => {
    const { sections } = splitNote(`# Goal:${" ".repeat(8 * 1024 * 1024)}x`, DEFAULT_POLICY);
    expect(sections).toEqual([{ name: "Objective", text: "x" }]);
  });

  test("takes a note that a writer would refuse", () => {
    const deep = `${">".repeat(500)} x`;
    expect(splitNote(`head: x\r\n# Goal\r\n${deep}\r\n`, DEFAULT_POLICY)).toEqual({
      sections: [{ name: "Objective", text: deep }],
      rest: "head: x\r\n",
    });
  });
});

test.each([
  ["\n## Sub\n<left in>\n<!-- why -->\n1. [ ] **fix** it  \nmore", "**fix** it"],
  ["```sh\n- npm test\n```", "- npm test"],
  ["> quoted <!-- aside -->", "quoted"],
  ["strip `<!-- x -->` 👩‍💻", "strip `<!-- x -->` 👩‍💻"],
  ["<5 ms now\nand more", "<5 ms now"],
  ["---\nkey: value\n---", "key: value"],
  ["- [ ]\n{{x}}", ""],
  ["", ""],
])("the first line of %j is %j", (text, line) => {
  expect(firstLine(text)).toBe(line);
});

test.each<[string, number[][]]>([
  ["objective", [[6, 7]]],
  ["Current State", [[8, 9]]],
  ["goals", [[6, 7]]],
  ["decisions", [[10, 12]]],
  ["Storage", [[11, 12]]],
  ["Docs", [[14, 15]]],
  [
    "Next Action",
    [
      [2, 5],
      [13, 15],
    ],
  ],
  ["Risks", []],
  ["", []],
])("the section %j stands on lines %j", (name, ranges) => {
  expect(sectionLines(NOTE, name, DEFAULT_POLICY).map(({ first, last }) => [first, last])).toEqual(ranges);
});
