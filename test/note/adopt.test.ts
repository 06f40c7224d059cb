import fc from "fast-check";
import { expect } from "vitest";
import { amendNote, suggestAmendments } from "../../src/note/amend";
import { carryOn } from "../../src/note/lasting";
import { splitNote } from "../../src/note/sections";
import { decodeNote } from "../../src/note/validate";
import { DEFAULT_POLICY } from "../../src/policy/policy";
import { noteLike } from "../properties/markdown";
import { runs } from "../properties/runs";
import { test } from "../support/sandbox";
import { refusalOf } from "./refusal";

const HANDOFF = "## Where we are\nThe parser works.\n\n## Tomorrow\nWrite the importer.\n";
const commandIn = (stderr: string) => /majordomus handover .*/.exec(stderr)?.[0] ?? "";

test("a refusal lists the note's headings, and its command stores the note", ({ repo }) => {
  repo.write({ "HANDOFF.md": HANDOFF });
  const { status, stderr } = repo.run("handover", "--file", "HANDOFF.md");
  expect([status, ...stderr.split("\n").slice(0, 2)]).toEqual([
    10,
    "majordomus: handover: missing or empty section(s): Objective, Current State, Next Action",
    'majordomus:   its headings: "Where we are", "Tomorrow"',
  ]);
  expect(repo.exec(["sh", "-c", commandIn(stderr)])).toMatchObject({ status: 0, stderr: "" });
  expect(repo.resolve().handover.note).toBe(
    "## Current State (Where we are)\nThe parser works.\n\n## Next Action (Tomorrow)\nWrite the importer.\n\n" +
      "# Objective\n\nContinue the work in HANDOFF.md\n",
  );
  expect(repo.read("HANDOFF.md")).toBe(HANDOFF);
});

test("the command keeps the other flags, and survives the shell", ({ repo, sandbox }) => {
  const input = '# Bob\'s `$HOME` fix\n## 1) Where "we" are\nhalf\n```\nopen fence\n';
  const { stderr } = sandbox.at(".").run("handover", "--repo", repo.root, "--verify", "exit 3", { input });
  expect(sandbox.at(".").exec(["sh", "-c", commandIn(stderr)], { input })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('"Next Action" holds only a placeholder'),
  });
  const { note, verify_exit } = repo.resolve().handover;
  expect([verify_exit, ...splitNote(note, DEFAULT_POLICY).sections.map(({ text }) => text)]).toEqual([
    3,
    "Bob's `$HOME` fix",
    "half\n```\nopen fence\n```",
    "TBD",
  ]);
});

test.for(["**Goal:** a\n\n**Where we are**\nb\n\n**Next**: c\n", "# Notes\nCíl: a\nStatus:\nb\n#Tomorrow\nc\n"])(
  "the labels of %j are offered as its headings",
  (text) => {
    const amended = amendNote(text, suggestAmendments(text, DEFAULT_POLICY));
    expect(splitNote(amended, DEFAULT_POLICY).sections.map(({ text }) => text)).toEqual(["a", "b", "c"]);
  },
);

test("a refusal says when stdin was left unread", ({ repo }) => {
  expect(repo.run("handover", "--section", "Decisions=a", { input: HANDOFF }).stderr).toContain("only by --file -");
});

test("flags alone make a note, commas and all, and stdin is left unread", ({ repo }) => {
  const flags = ["Objective=a, b", "Current State=x=1\nmore", "Next Action=go"].flatMap((pair) => ["--section", pair]);
  repo.handOver("\0", ...flags);
  expect(repo.resolve().handover.note).toBe(
    "# Objective\n\na, b\n\n# Current State\n\nx=1\nmore\n\n# Next Action\n\ngo\n",
  );
});

test.for([
  ["--section", "Objective", "needs NAME=TEXT"],
  ["--section", "=text", "needs NAME=TEXT"],
  ["--heading", "Next Action=Monday", 'no heading "Monday"\nmajordomus:   its headings: "Where we are"'],
])("%s %s is a usage error", ([flag, value, said], { repo }) => {
  const ran = repo.run("handover", flag, value, { input: HANDOFF });
  expect(ran).toMatchObject({ status: 2, stderr: expect.stringContaining(said) });
});

test.for([
  ["## 🌅 **Tomorrow** ##\nx\n", "## Next Action (🌅 **Tomorrow**) ##\nx\n"],
  ["Tomorrow\n---\nx\n", "Next Action (Tomorrow)\n---\nx\n"],
  ["# Tomorrow: run it\n", "# Next Action (Tomorrow): run it\n"],
  ["**Tomorrow:** run it\n", "## Next Action (Tomorrow): run it\n"],
  ["**Tomorrow**\nx\n", "## Next Action (Tomorrow)\nx\n"],
  ["##\xa0Tomorrow\nx\n", "## Next Action (Tomorrow)\nx\n"],
  ["Tomorrow: rain\n### Tomorrow\nx\n", "Tomorrow: rain\n### Next Action (Tomorrow)\nx\n"],
  ["# Log\n## Tomorrow\nold\n# Tomorrow\nx\n", "# Log\n## Tomorrow\nold\n# Next Action (Tomorrow)\nx\n"],
])("--heading finds its heading in %j", ([before, after]) => {
  expect(amendNote(before, { headings: [{ name: "Next Action", text: "## tomorrow" }], sections: [] })).toBe(after);
});

test("whatever is suggested for a refused note gets it accepted", () => {
  fc.assert(
    fc.property(noteLike, fc.constantFrom("", HANDOFF, "# A\nx\n# B\n"), (text, start) => {
      fc.pre(refusalOf(start + text)?.code === "missing_sections");
      const suggestion = suggestAmendments(decodeNote(start + text), DEFAULT_POLICY);
      fc.pre(suggestion !== undefined);
      expect(refusalOf(amendNote(start + text, suggestion))).toBeUndefined();
    }),
    runs(200),
  );
});

test("--section beside a note on stdin is refused with the command that keeps both", ({ repo }) => {
  const { status, stderr } = repo.run("handover", "--section", "Decisions=- ints", { input: "# Objective\nfix it\n" });
  expect(status).toBe(10);
  expect(stderr).toContain("majordomus handover --file - --section 'Decisions=- ints'\n");
});

const guessesFor = (body: string) =>
  suggestAmendments(`# Importer\n${body}\ntext\n`, DEFAULT_POLICY)?.headings.map(({ name }) => name);

test.for([
  ...["Goal of this session", "User goal", "What this project does"].map((heading) => [heading, "Objective"]),
  ...["Current state of the importer", "Implementation status", "What was completed", "Estado actual del proyecto"].map(
    (heading) => [heading, "Current State"],
  ),
  ...[
    "Next steps for whoever takes over",
    "Recommended next steps for the API",
    "5. Next priorities (from QA)",
    "Next recommended server steps",
    "Next steps and open questions",
    "What to do right now",
    "Next phase",
    "Open / next",
    "Open follow-ups",
    "What the owner needs to do",
    "Remaining work before the release",
    "Nächste Schritte für morgen",
  ].map((heading) => [heading, "Next Action"]),
])("%s is offered as %s", ([heading, name]) => {
  expect(guessesFor(`## ${heading}`)).toEqual([name]);
});

test.for([
  ...["Context window used", "Purpose of this document", "Non-goals", "Stretch goals", "Why it failed", "About me"],
  ...["Git status", "State management", "Where the logs are", "What was not done", "Definition of done"],
  ...["Next.js setup", "Test plan", "Resume parser", "What not to do", "Previous next steps for the API"],
  "Bug 1\n**Status:** open\n### Current state of the bug",
])("%j is offered as nothing", (heading) => {
  expect(guessesFor(`## ${heading}`)).toEqual([]);
});

test("neither a date nor a note's first line is offered as its Objective", () => {
  const [objective] = suggestAmendments("# Handoff – 2026-05-01\nBy me\n## Files\na\n", DEFAULT_POLICY)?.sections ?? [];
  expect(objective).toEqual({ name: "Objective", text: "TBD" });
});

test("sections between tags are offered, and each ends at its tag", () => {
  const tagged = [
    "<context>\nnearly full\n</context>",
    "<current_state>\nhalf done\n<details>\nlog\n</details>\n</current_state>",
    "<remaining_work>\n<task>the rest</task>\n</remaining_work>",
    "<decisions_made>\n- integers\n</decisions_made>",
    "<next_action>run it</next_action>\n",
  ].join("\n\n");
  const note = amendNote(tagged, suggestAmendments(tagged, DEFAULT_POLICY, "NOTE.md"));
  expect(splitNote(note, DEFAULT_POLICY).sections.map(({ text }) => text)).toEqual([
    "Continue the work in NOTE.md",
    "half done\n<details>\nlog\n</details>",
    "run it",
  ]);
  expect(carryOn([{ id: "n", note }], DEFAULT_POLICY).map(({ text }) => text)).toEqual(["- integers"]);
});

test("tags stay as they are when --heading names none of them", () => {
  const headings = [{ name: "Next Action", text: "Tomorrow" }];
  expect(amendNote("# Tomorrow\n<error>x</error>\n", { headings, sections: [] })).toContain("\n<error>x</error>\n");
});
