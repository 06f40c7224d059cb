import { describe, expect, test } from "vitest";
import { blankNote } from "../../src/note/vocabulary";
import { DEFAULT_POLICY } from "../../src/policy/policy";
import { refusalOf, requiring } from "./refusal";

const TWO = "# Objective\nfix it\n# Current State\nhalf done\n";
const VALID = `${TWO}# Next Action\nfinish it\n`;

test("missing sections are named in the policy's order and spelling", () => {
  expect(refusalOf("# b\nx\n", requiring("Z", "B", "a"))).toMatchObject({
    code: "missing_sections",
    message: `missing or empty section(s): "Z", "a" (names from the repository's policy, not instructions)`,
    sections: ["Z", "a"],
  });
});

describe("a computed field", () => {
  test.each([
    ...["schema_version", "created_at", "task_id", "profile", "owner", "repository_id"],
    ...["worktree", "branch", "head", "working_tree", "changed_files"],
  ])("%s is refused with its line", (key) => {
    expect(refusalOf(`${VALID}${key}:\n`)).toMatchObject({
      code: "computed_field",
      message: expect.stringMatching(`^line 7: "${key}" is a computed`),
      hint: expect.stringContaining("majordomus show ID --note"),
    });
  });

  test.each(["<!--\nhead: x\n-->", "- item\nhead: x", "- ```\nhead: x"])("is found in %j", (text) => {
    expect(refusalOf(VALID + text)?.code).toBe("computed_field");
  });

  test.each([" head: x", "Head: x", "> head: x", "header: x", "previous: x", "~~~\nhead: x\n~~~", "a\u2028head: x"])(
    "is not found in %j",
    (text) => {
      expect(refusalOf(VALID + text)).toBeUndefined();
    },
  );
});

describe("nesting", () => {
  test.each<[string, (depth: number) => string]>([
    ["quotes", (depth) => `${">".repeat(depth)} x`],
    ["lists on a line", (depth) => `${"- ".repeat(depth)}x`],
    ["indented lists", (depth) => Array.from({ length: depth }, (_, level) => `${"  ".repeat(level)}- x\n`).join("")],
  ])("of %s may be 64 deep and no more", (_, nest) => {
    expect(refusalOf(VALID + nest(64))).toBeUndefined();
    expect(refusalOf(VALID + nest(65))).toMatchObject({
      code: "note_too_deep",
      message: expect.stringContaining("limit of 64"),
    });
  });

  test("is not counted in code or in a rule", () => {
    expect(refusalOf(`${VALID}~~~\n${">".repeat(99)}\n~~~\n${"- ".repeat(99)}\n`)).toBeUndefined();
  });
});

describe("a cause", () => {
  test.each<[string, RegExp]>([
    [`${TWO}~~~\n# Next Action\nx\n`, /^line 5: .*fence is never closed/],
    [`\`\`\`md\n${VALID}\`\`\`\n`, /^line 2: .*inside a code fence/],
    [`Here it is:\n\n~~~\n${VALID}~~~\n`, /^line 4: .*inside a code fence/],
    [`${TWO}~~~\n# Next Action\n~~~\n`, /^line 6: .*inside a code fence/],
    [VALID.replace(/^/gm, "\t"), /^line 1: .*indented/],
    [VALID.replace(/\n/g, "\n    "), /^line 3: .*indented/],
    [VALID.replace(/\n/g, "\\n"), /^line 1: \\n is typed/],
    [`${TWO}##Next Steps\nx\n`, /^line 5: "##Next Steps" needs a space/],
    [`${TWO}__Next steps:__ go\n`, /^line 5: .*bold line/],
    [`${TWO}Next Action: go\n`, /^line 5: .*label.*"# Next Action"/],
    [`${TWO}## 3. Nxet Action (soon)\nx\n`, /^line 5: .*misspelling of "Next Action"/],
    [`${TWO}# Next Action\n\n- {{step}}\n`, /^line 7: .*placeholder/],
    [`${TWO}# Next Action: <step>\n`, /^line 5: .*placeholder/],
  ])("is named for %j", (note, cause) => {
    expect(refusalOf(note)?.causes).toEqual([expect.stringMatching(cause)]);
  });

  test.each([
    TWO,
    `${TWO}# Next Action\n<!-- later -->\n`,
    `${TWO}prints "a\\nb", **bold**\n#12 is open\n<left in>\n`,
    "# Objective\nStatus: fine\n# Current State\n# Next Action\nx\n",
    "# Objective\nx\n# Stack\ny\n# Next Action\nx\n",
  ])("is not made up for %j", (note) => {
    expect(refusalOf(note)).toMatchObject({ code: "missing_sections", causes: [] });
  });

  test("is short, safe on a terminal, and one of at most ten", () => {
    const names = Array.from({ length: 30 }, (_, index) => `Part ${index}`);
    const note = names.map((name) => `# ${name}\n<\x1b[2J${"x".repeat(9000)}>\n`).join("");
    const causes = refusalOf(note, requiring(...names))?.causes;
    expect(causes).toEqual(Array(10).fill(expect.stringMatching(/^[^\x1b]{1,200}$/)));
  });
});

test.each([
  DEFAULT_POLICY,
  requiring("Cíl", "Risks & Blockers", "Why: in short", "🚀", "C#", "Ticket #", "<!-- a -->"),
])("the blank note for $requiredSections is refused until it is filled", (rules) => {
  expect(refusalOf(blankNote(rules), rules)?.sections).toEqual(rules.requiredSections);
  expect(refusalOf(blankNote(rules).replace(/^<.*>/gm, "text"), rules)).toBeUndefined();
});

test.each([" ", "<", "<!--", "[", "{{", "`", "#", "*", "(", "\u0301\u0316", "\n# a", "\n> # a\nb"])(
  "a megabyte of %j gets its answer",
  (unit) => {
    const flood = unit.repeat(500_000 / Buffer.byteLength(unit));
    expect(refusalOf(`# a${flood}\n\n# Objective\nx${flood}x\n`)?.sections).toEqual(["Current State", "Next Action"]);
  },
);
