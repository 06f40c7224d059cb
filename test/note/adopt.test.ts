import fc from "fast-check";
import { expect } from "vitest";
import { amendNote } from "../../src/note/amend";
import { decodeNote } from "../../src/note/validate";
import { splitNote } from "../../src/note/sections";
import { suggestAmendments } from "../../src/note/amend";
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
