import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bothEnds } from "../../src/activity/excerpt";
import { foldJournal } from "../../src/activity/fold";
import type { JournalEvent } from "../../src/activity/journal";
import { trimmed } from "../../src/activity/trim";
import type { UnrecordedWork } from "../../src/activity/work";
import { unrecordedText } from "../../src/briefing/unrecorded";
import { PROJECT, test } from "../support/sandbox";
import { ACTIVITY, briefing } from "./agent";

const at = (time: number) => ({ at: time, clock: time });

test("a text that is cut keeps both ends, in whole characters", () => {
  expect(bothEnds(`start ${"😀".repeat(100)} end`, 41)).toBe("start 😀😀😀 […] 😀😀😀 end");
});

test("a journal that has grown too long keeps its first request and every changed file", () => {
  const events = Array.from({ length: 500 }, (_, turn): JournalEvent[] => [
    { ...at(turn), kind: "prompt", text: turn === 0 ? "first" : `${turn} ${"x".repeat(4000)}` },
    { ...at(turn), kind: "turn", since: at(turn), changes: [{ branch: "main", path: `${turn}`, then: "a", now: "b" }] },
  ]).flat();
  const kept = trimmed(events, 0);
  const { prompts, turns } = foldJournal({ host: "codex", id: "a", worktree: "", events: kept }, at(500));
  expect(JSON.stringify(kept).length).toBeLessThan(500_000);
  expect(prompts[0].text).toBe("first");
  expect(turns.flatMap(({ changes }) => changes)).toHaveLength(500);
});

test("within its budget the wording keeps the request, the prompts that say most, and the files", () => {
  const chatter = Array.from({ length: 200 }, (_, index) => `ok ${index}`);
  const work: UnrecordedWork = {
    ...{ id: "1", conversation: { host: "codex", id: "a" }, conversations: [], branch: "main", root: "/", seen: at(0) },
    ...{ ending: "limit", status: "open", hasRecord: false, todos: [], plan: "p\n".repeat(4000) },
    prompts: [
      `Begin.\n${"log\n".repeat(2000)}End.`,
      "never touch the public schema",
      ...chatter,
      "and keep tabs as they are",
    ],
    files: [{ path: "a.ts", change: "modified", to: null, isUnsure: false }],
  };
  const text = unrecordedText([work], 0, 4000);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(4000);
  expect(text).toMatch(
    /\| Begin[^]*End\.[^]*public schema[^]*keep tabs[^]*Left out: 192 later prompts[^]*Modified: a.ts/,
  );
});

test("a journal in the first stored format is read", ({ sandbox }) => {
  const repo = sandbox.init();
  cpSync(join(PROJECT, "test/fixtures/agent-journals"), repo.path(`${ACTIVITY}/journals`), { recursive: true });
  repo.write({ "parser.ts": "new" });
  expect(briefing(repo, 5)).toMatch(
    /usage limit[^]*\| Write the parser[^]*\| The plan[^]*\| - \[x\] lexer[^]*Added: parser.ts[^]*\| Half way/,
  );
});
