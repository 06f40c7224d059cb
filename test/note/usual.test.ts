import { describe, expect, test } from "vitest";
import { splitNote } from "../../src/note/sections";
import { validateNote } from "../../src/note/validate";
import { blankNote } from "../../src/note/vocabulary";
import { DEFAULT_POLICY } from "../../src/policy/policy";
import { note } from "../support/sandbox";
import { refusalOf } from "./refusal";

const texts = (markdown: string) => splitNote(markdown, DEFAULT_POLICY).sections.map(({ text }) => text);

test.each([
  ["Current Task", "Where things stand", "What to Do Next"],
  ["🎯 Purpose", "2. Progress (60%)", "TO-DO"],
  ["The original task", "Current State Summary", "Next steps, in order"],
  ["Project goal overview", "Current status as of 3 May", "Immediate next task"],
  ["Cíl", "Aktuální stav", "Další krok"],
  ["CIL", "Soucasny stav", "Dalsi kroky"],
  ["Ziel", "Aktueller Stand", "Nächste Schritte"],
  ["Objectif", "État actuel", "Prochaines étapes"],
  ["Objetivo", "Estado actual", "Próximos pasos"],
  ["Objetivo", "Estado atual", "Próxima ação"],
  ["Cel", "Bieżący stan", "Następne kroki"],
  ["Amaç", "Mevcut Durum", "Sonraki Adım"],
  ["Цель", "Текущее состояние", "Следующий шаг"],
  ["目标", "当前状态", "下一步"],
  ["ゴール", "現在の状況", "次のステップ"],
  ["목표", "현재 상태", "다음 단계"],
])("%s, %s and %s are the three sections", (objective, state, next) => {
  const markdown = `## ${objective}\na\n## ${state}\nb\n## ${next}\nc\n`;
  expect(texts(markdown)).toEqual(["a", "b", "c"]);
});

describe("of several headings for a section", () => {
  const around = (middle: string) => `# Handoff\n## Goal\na\n${middle}## Next Steps\nc\n`;

  test.each([
    "## Status\nb\n## Log\n### Monday\n#### Status\nold\n",
    "## Log\n### Monday\n#### Status\nold\n## Where things stand\nb\n",
    "## Status\nb\n## Log\n### Monday\n#### Current State\nold\n",
    "## Progress\nlong\n## Notes\n### Current State\nb\n",
    "## Status\n## Log\n#### Status\nb\n",
    "## Status\nb\n## Progress\nlong\n",
  ])("the right one is taken in %j", (middle) => {
    expect(texts(around(middle))).toEqual(["a", "b", "c"]);
  });

  test("a title does not displace the real one", () => {
    expect(texts("# Progress\nMonday\n## Goal\na\n## Status\nb\n## Next\nc\n")).toEqual(["a", "b", "c"]);
  });

  test("those of one depth are labelled by their parents", () => {
    const [, state] = texts(around("## API\n### Status\ngreen\n## Web\n### Status\nred\n"));
    expect(state).toBe("## API\ngreen\n\n## Web\nred");
  });

  test("a placeholder is still refused beside a filled usual name", () => {
    expect(refusalOf(around("## Log\n### Status\n<state>\n## Progress\nb\n"))?.sections).toEqual(["Current State"]);
  });
});

test("the template's invitation, left in, is no part of a section", () => {
  const filled = blankNote(DEFAULT_POLICY).replace(/^<[^!].*/gm, "x");
  expect(filled).toMatch(/Decisions.*Dead Ends.*Open Questions/);
  expect(texts(filled)).toEqual(["x", "x", "x"]);
});

describe("a warning", () => {
  const warnings = (state: string) => validateNote(note("fix it", state), DEFAULT_POLICY);

  test.each(["TBD", "- _todo._", "…", "N/A", "- **Task**: [what you do]\n- **Owner:** <name>", "Tests: {{result}}"])(
    "names a section that is only %j",
    (state) => {
      expect(refusalOf(note("fix it", state))).toBeUndefined();
      expect(warnings(state)).toEqual([expect.stringMatching(/^"Current State" holds only a placeholder/)]);
    },
  );

  test("names the section with a typed line end", () => {
    expect(warnings("- one\\n- two\nthree\\nfour")).toEqual([
      expect.stringMatching(/^line 4: "Current State" holds \\n/),
    ]);
  });

  test.each([
    "TBD\nhalf done",
    "TODO: the parser",
    "Docs: [the guide](https://example.com)",
    "See: <https://example.com>",
    "Failing: [1, 2]",
    "splits on `\\n`",
    "```\nprintf 'a\\nb'\n```",
    "see C:\\new and src\\note\\scan.ts and src\\names.ts",
  ])("is not given for %j", (state) => {
    expect(warnings(state)).toEqual([]);
  });
});
