import { expect, test } from "vitest";
import { refusalOf, requiring } from "./refusal";

const isFilled = (section: string) => refusalOf(`${section}\n# Other\n[ref]: /x\n`, requiring("Plan")) === undefined;

test.each([
  "\u200b\u2060\ufeff\u3164\u2800\u{e0041}\u3000",
  "&nbsp;",
  "## Sub: heading\n### Deeper",
  "---\n* * *\n___\n===",
  "-\n*\n1.\n2)\n>\n> -",
  "- [ ]\n- [x]",
  "<!-- a\n\nb -->",
  "- <!-- a --> <!-- b -->",
  "~~~sh\n  \n~~~",
  "> ```\n>\n> ```",
  "<a>\n2. <b>\n> {{c}}\n- [x] [d]",
  "<describe Result<T> here>",
  "<old -> new, if n > 3>",
  "<what> <!-- why -->",
  "<first,\n\n- second\nthird>",
  "> <first\n>\n> second>",
  "<\n  what is done\n>",
  "<a>\n---",
  "<details>\n<summary></summary>\n</details>",
  "[a [nested] one]",
])("%j is not content", (body) => {
  expect(isFilled(`# Plan\n${body}`)).toBe(false);
});

test.each([
  "0",
  "✅",
  "...",
  "- [x] done",
  "<!-- a\nb --> text",
  "<!-- never closed",
  "`<placeholder>`",
  "    <placeholder>",
  "```\n<placeholder>\n```",
  "- ```\n  ---\n  ```",
  "<dev@example.com>",
  "<mailto:dev@example.com>",
  "[text][ref]",
  "[REF]",
  "[[wiki page]]",
  "![screenshot](a.png)",
  "[a] then [b]",
  "{{a}} then {{b}}",
  "<a> then <b>",
  "<p>\ntext\n</p>",
  "<5 ms now",
  "<5 ms now\nand returns Vec<T>",
  "<one\ntwo> three",
  "Anything\n===",
  "## Sub\ntext",
])("%j is content", (body) => {
  expect(isFilled(`# Plan\n${body}`)).toBe(true);
});

test.each(["# Plan: go", "# Plan: ✅", "# **Plan:** go", "# Plan (v2): go", "# Plan：去", "Plan: go\n---"])(
  "%j has content on its line",
  (heading) => {
    expect(isFilled(heading)).toBe(true);
  },
);

test.each([
  "# **Plan:**",
  "# Plan: <what>",
  "# **Plan: {{what}}**",
  "# Plan: <!-- what -->",
  "# Plan: ##",
  "# Plan (at 10:30)",
  "# Plan — at 10:30",
  "# Plan :dart:",
])("%j has none on its line", (heading) => {
  expect(isFilled(heading)).toBe(false);
});

test("a section ends at a heading of its own level or a higher one", () => {
  expect(isFilled("## Plan\n## Notes\ntext")).toBe(false);
  expect(isFilled("## Plan\n# Notes\n### Deeper\ntext")).toBe(false);
});

test("a repeat under a section does not end it early", () => {
  expect(isFilled("# Plan\n## Plan\n## Notes\ntext")).toBe(true);
});
