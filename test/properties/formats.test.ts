import fc from "fast-check";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { byteLength } from "../../src/base/text";
import { fitBlocks, renderBlocks } from "../../src/briefing/budget";
import { formatRecord, parseRecord } from "../../src/store/record";
import { mentionTest } from "../../src/code/drift";
import { parseEvent } from "../../src/store/ledger";
import { changeTask, formatTask, parseTask } from "../../src/store/task";
import { runs } from "./runs";

const PIECES = [
  ..."-?:,[]{}#&*!|>'\"%@`~ \t\n\r\\.+_=<eExXoOb019",
  "true",
  "No",
  "null",
  "2026-09-03",
  "---",
  ".inf",
  "\u0085",
  "\u00a0",
  "\u2028",
  "\ufeff",
  "😀",
];
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), minLength: 1, maxLength: 6 }),
  fc.string({ unit: "binary", minLength: 1 }),
);
const objectId = fc.stringMatching(/^(?:[0-9]{40}|[0-9]{20}e[0-9]{19}|0b[01]{38}|[0-9a-f]{40})$/);
const place = { repository_id: text, worktree: text, branch: text, head: objectId, working_tree: fc.constant("dirty") };
const TIME = "2026-09-03T20:14:55Z";

test("any header value survives a write and a read, and real YAML parsers agree", () => {
  const values = fc.record({
    ...place,
    task_id: text,
    profile: text,
    owner: text,
    changed_files: fc.array(text, { minLength: 1, maxLength: 4 }),
    changed_blobs: fc.array(objectId, { minLength: 1, maxLength: 2 }),
    previous: text,
    verify_command: text,
    verify_exit: fc.nat(255),
  });
  const property = fc.property(values, fc.string({ unit: fc.constantFrom("---", "\n", "x") }), (fields, note) => {
    const header = { schema_version: 1, created_at: TIME, ...fields };
    const written = formatRecord(header, note);
    const bytes = Buffer.from(written);
    const read = parseRecord(bytes);
    if (read.kind !== "record") throw new Error(read.why);
    expect([read.header, bytes.toString("utf8", read.noteStart)]).toEqual([header, note]);
    const yaml = written.slice(4, written.indexOf("\n---\n") + 1);
    for (const parsed of [parse(yaml), parse(yaml, { version: "1.1" }), load(yaml)])
      expect(parsed).toMatchObject(fields);
  });
  fc.assert(property, runs(1000));
});

test("any task survives a write, a change and a read", () => {
  const tasks = fc.record({ ...place, task: text, owner: text, scope: fc.array(text, { minLength: 1, maxLength: 3 }) });
  const property = fc.property(tasks, (fields) => {
    const task = {
      ...fields,
      id: "t-1",
      profile: "debugging",
      started_at: TIME,
      checkpoint_at: TIME,
      outcome: "active",
    };
    const changed = changeTask(formatTask(task), { outcome: "completed" });
    for (const read of [parseTask(changed), parse(changed)]) expect(read).toEqual({ ...task, outcome: "completed" });
  });
  fc.assert(property, runs(500));
});

/** A text with one stretch of it replaced, and whether that left a given part of it alone. */
function damaged(whole: string) {
  return fc.tuple(fc.nat(whole.length), fc.nat(20), text).map(([start, length, insert]) => ({
    text: whole.slice(0, start) + insert + whole.slice(start + length),
    spares: (part: string) => start >= whole.indexOf(part) + part.length || start + length < whole.indexOf(part),
  }));
}

test("no damage to a record crashes its reader, or gives it a head that is no commit", () => {
  const header = `---\nschema_version: 1\ncreated_at: ${TIME}\nbranch: "a"\nhead: NONE\nchanged_files:\n  - "\\303"\n---\n\n`;
  const property = fc.property(damaged(`${header}# Objective\nfix it\n`), ({ text, spares }) => {
    const read = parseRecord(Buffer.from(text));
    if (spares(header)) expect(read).toMatchObject({ kind: "record", header: { branch: "a", head: "NONE" } });
    if (read.kind === "record") expect(read.header.head).toMatch(/^(NONE|[0-9a-f]+)$/);
  });
  fc.assert(property, runs(1000));
});

test("a damaged task is read while its id and outcome stand, and never without either", () => {
  const [id, outcome] = ["id: t-1\n", "outcome: active\n"];
  const whole = `${id}${outcome}task: "fix it"\nscope:\n  - lib\nbranch: main\n`;
  const property = fc.property(damaged(whole), ({ text, spares }) => {
    const task = parseTask(text);
    // The line after them may be made a part of the outcome's value.
    if (spares(`${id}${outcome}t`)) expect(task).toMatchObject({ id: "t-1", outcome: "active" });
    if (!/id:/.test(text) || !/outcome:/.test(text)) expect(task).toBeUndefined();
  });
  fc.assert(property, runs(1000));
});

test("a damaged ledger line is an event only while it is JSON with a time and a name", () => {
  const whole = JSON.stringify({ ts: TIME, event: "task.started", branch: "fix/the-login", closed: 0 });
  const property = fc.property(damaged(whole), ({ text }) => {
    let value;
    try {
      value = JSON.parse(text);
    } catch {
      value = null;
    }
    const isEvent = typeof value?.ts === "string" && typeof value.event === "string";
    expect(parseEvent(text)).toEqual(isEvent ? value : undefined);
  });
  fc.assert(property, runs(1000));
});

test("a path that a note gives in full is always named", () => {
  const path = fc
    .array(fc.stringMatching(/^[a-z([ž@_][a-z. \])ž_-]{0,5}[a-z]$/), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join("/"));
  const property = fc.property(
    path,
    fc.constantFrom("`%`", "see %.", "%:12", "(%)", "**%**", "./%", "/repo/%"),
    (file, form) => {
      expect(mentionTest(form.replace("%", file), "/repo")(file)).toBe(true);
    },
  );
  fc.assert(property, { ...runs(1000), examples: [["e e", "see %."]] });
});

test("blocks always fit the room that they are given", () => {
  const block = fc.record({
    title: fc.option(text, { nil: undefined }),
    lines: fc.array(fc.string({ unit: "grapheme", size: "medium" })),
    weight: fc.nat(4),
  });
  const property = fc.property(fc.array(block), fc.nat(2000), (blocks, room) => {
    expect(byteLength(renderBlocks(fitBlocks(blocks, room)))).toBeLessThanOrEqual(room);
  });
  fc.assert(property, runs(300));
});
