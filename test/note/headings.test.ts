import { describe, expect, test } from "vitest";
import type { SectionRules } from "../../src/note/vocabulary";
import { refusalOf, requiring } from "./refusal";

const missing = (note: string, rules: SectionRules) => refusalOf(note, rules)?.sections ?? [];
const MANY_HEADINGS = Array.from({ length: 250 }, (_, index) => `# Item ${index}\n`).join("");

/** Whether the heading starts the section. A long note takes a faster way, which must give the same answer. */
function starts(heading: string, name: string): boolean {
  const [short, long] = ["intro\n", MANY_HEADINGS].map((top) => missing(`${top}\n${heading}\ntext\n`, requiring(name)));
  expect(long).toEqual(short);
  return short?.length === 0;
}

describe("a name", () => {
  test.each([
    "###### Next Action",
    "   #\tnext\u00a0 ACTION ##",
    "# Ｎｅｘｔ Ａｃｔｉｏｎ",
    "# _Next_ `Action`",
    "# <b>Next Action</b>",
    '# <a href="https://example.com/(a)"></a>Next Action',
    "# Next\u200b Action <!-- required: yes -->",
    "# 👩🏽‍💻 Next Action ➡️",
    "# :dart: Next Action",
    "# 3️⃣ Next Action",
    "# 2.1 Next Action",
    "# (3) Next Action",
    "# 3 - Next Action",
    "# III. Next Action",
    "# c) Next Action",
    "# **3\\. 🚀 Next Action**",
    "# Next Action (a (very) small one)",
    "# Next Action:",
    "# Next Action - today",
    "# Next Action — today",
    "# Next Action / later",
    "# Next Action & risks",
    `# Next${" ".repeat(5000)}Action`,
    "Next Action\n=",
    "a line above\nNext Action\n---",
  ])("is matched in %j", (heading) => {
    expect(starts(heading, "Next Action")).toBe(true);
  });

  test.each([
    "####### Next Action",
    "\\# Next Action",
    "# Next Action button",
    "# Next Action-packed",
    "# Next Action (or not) at all",
    "# Action",
  ])("is not matched in %j", (heading) => {
    expect(starts(heading, "Next Action")).toBe(false);
  });

  test.each([
    ["Další krok", "# DALS\u030cI\u0301 KROK"],
    ["Следующий шаг", "# 2. следующий шаг (завтра)"],
    ["次の作業", "# 一、次の作業（明日）"],
    ["Επόμενος στόχος", "# ΕΠΌΜΕΝΟΣ ΣΤΌΧΟΣ:ΑΒ"],
    ["Maßnahmen", "# MASSNAHMEN"],
    ["İşler", "# işler"],
    ["What's left?", "# What’s left"],
    ["Risks & Blockers", "# Risks &amp; blockers — two"],
    ["Tests (unit)", "# Tests (unit) (slow)"],
    ["C++ / ABI: notes", "# c++ / abi: notes"],
    ["🚀 Launch", "# Launch"],
    ["🚀", "# 🚀"],
    ["1. Plan", "# Plan"],
    ["__proto__", "# __proto__"],
    ["constructor", "# Constructor"],
  ])("%s, from a policy, is matched in %j", (name, heading) => {
    expect(starts(heading, name)).toBe(true);
  });

  test.each([
    ["Risks & Blockers", "# Risks"],
    ["C++", "# C"],
    ["Phase 1", "# Phase 2"],
    ["🚀", "# 🔥"],
    ["目标", "# 状态"],
    ["Cíl", "# Cil"],
  ])("%s, from a policy, is not matched in %j", (name, heading) => {
    expect(starts(heading, name)).toBe(false);
  });

  test("is told from one that differs only in a tail or an emoji", () => {
    expect(missing("# Tests (unit)\nx\n", requiring("Tests", "Tests (unit)"))).toEqual(["Tests"]);
    expect(missing("# ❌ Tests\nx\n", requiring("✅ Tests", "❌ Tests"))).toEqual(["✅ Tests"]);
  });
});

describe("an alias", () => {
  test.each([
    ...["Objectives", "Goal", "Goals", "Current Goal", "Current Objective"].map((alias) => ["Objective", alias]),
    ...["State", "Status", "Current Status", "Current Build State", "Current CI status (red)"].map((alias) => [
      "current state",
      alias,
    ]),
    ...["Next Actions", "Next Step", "What’s Next?", "What Is Next", "My next action (soon)"].map((alias) => [
      "Next Action",
      alias,
    ]),
  ])("of %s is %s", (name, alias) => {
    expect(starts(`# ${alias}`, name)).toBe(true);
  });

  test.each([
    ["Objective", "Stretch goal"],
    ["Current State", "Git status"],
    ["Current State", "Current release train status"],
  ])("of %s is not %s", (name, heading) => {
    expect(starts(`# ${heading}`, name)).toBe(false);
  });

  test("from the policy adds to the built-in ones", () => {
    const rules = { ...requiring("Next Action"), aliases: { "next action": ["Další krok"] } };
    expect(missing("# Další krok\nx\n", rules)).toEqual([]);
    expect(missing("# Next Steps\nx\n", rules)).toEqual([]);
    expect(missing("a\n# Můj další krok\nx\n", rules)).toEqual([]);
  });

  test("does not take a heading that is another section's name", () => {
    expect(missing("# Goal\nx\n", requiring("Objective", "Goal"))).toEqual(["Objective"]);
  });

  test("at the end of the note's first line is a title", () => {
    const rules = requiring("Next Action");
    expect(missing("# Login: notes and next steps\nx\n", rules)).toEqual(["Next Action"]);
    expect(missing("---\na: b\n---\n\n# Notes and next steps\nx\n", rules)).toEqual(["Next Action"]);
    expect(missing("# Next steps\nx\n", rules)).toEqual([]);
  });

  test("at the end of a sentence with a rule under it gives way to a true heading", () => {
    const note = "# Goal\nDescribe the current state\n---\n# Status\nok\n";
    expect(missing(note, requiring("Objective", "Current State"))).toEqual([]);
  });
});

describe("a heading", () => {
  test.each([
    "- # Plan",
    "- item\n  # Plan",
    "1. item\n\n   Plan\n   ---",
    "-\titem\n\n\t# Plan",
    "> Plan\n> ===",
    "\t# Plan",
    "~~~\n```\n# Plan\n~~~",
    "````\n```\n# Plan\n````",
    "```\n    ```\n# Plan\n```",
    "<!-- a --> <!-- b\n\n# Plan\n-->",
  ])("is hidden in %j", (markdown) => {
    expect(starts(markdown, "Plan")).toBe(false);
  });

  test.each([
    "- item\n# Plan",
    "1. item\n  # Plan",
    "> quote\n# Plan",
    "-\n\n  # Plan",
    "- ```\n  code\n# Plan",
    "> ```\n# Plan",
    "``` not `a` fence\n# Plan",
    "<div>\n# Plan",
    "<pre>\n# Plan",
    "</details>\nPlan\n---",
    "<never closed\n# Plan",
    "<!-- never closed\n# Plan",
    "<!-->\n# Plan\n-->",
    "type `<!--`\n# Plan\nand `-->`",
    "```\n<!--\n```\n# Plan\n-->",
  ])("is seen in %j", (markdown) => {
    expect(starts(markdown, "Plan")).toBe(true);
  });

  test("in front matter is a YAML comment", () => {
    expect(missing("---\ntitle: x\n# Plan\nphase: 2\n---\ntext\n", requiring("Plan"))).toEqual(["Plan"]);
    expect(missing("---\n# Plan\nphase: 2\n...\ntext\n", requiring("Plan"))).toEqual(["Plan"]);
    expect(missing("---\nPlan: x\n---\ntext\n", requiring("Plan"))).toEqual(["Plan"]);
  });

  test("between two rules is not in front matter", () => {
    expect(missing("---\n# Plan\nfix it\n---\n", requiring("Plan"))).toEqual([]);
  });
});
