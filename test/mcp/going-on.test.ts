import { expect } from "vitest";
import { note, test } from "../support/sandbox";
import { connect } from "./client";

test("the server goes on when the worktree that it started in is removed", async ({ repo }) => {
  const { call } = await connect(repo.worktree("side", "-b", "side"));
  const { id } = (await call("write_handover", { note: note() })).data;
  repo.git("worktree", "remove", "--force", "../side");

  expect((await call("show_handover", { id })).data.note).toBe(note());
  // Another worktree is on another branch, so it is never taken unasked.
  const refused = await call("write_handover", { note: note() });
  expect([refused.isError, refused.text]).toEqual([true, expect.stringContaining(`worktree ${repo.root}`)]);
  const written = await call("write_handover", { note: note("more"), worktree: repo.root });
  expect(repo.resolve().handover.id).toBe(written.data.id);
});

test("a message that is too large is answered, and so is the next", async ({ repo }) => {
  const { call } = await connect(repo);
  await expect(call("write_handover", { note: note("x".repeat(11 << 20)) })).rejects.toThrow(/over the limit of 8 MiB/);
  expect((await call("write_handover", { note: note("\x01".repeat(1e6) + "x") })).isError).toBe(false);
});

test("get_log gives a long log in pages", async ({ repo }) => {
  const items = Array.from({ length: 600 }, (_, index) => `- decision number ${index}\n`).join("");
  repo.handOver(`${note()}# Decisions\n${items}`);
  const { call } = await connect(repo);
  const first = await call("get_log");
  const second = await call("get_log", { offset: first.data.next_offset });
  expect(second.data.next_offset).toBeNull();
  expect((first.data.log + second.data.log).match(/decision number/g)).toHaveLength(600);
});

test("continue gives a long text in pages that add up to it", async ({ repo }) => {
  repo.handOver(note("fix it", "a line of what was done\n".repeat(330)));
  const { call } = await connect(repo);
  const first = await call("continue");
  expect(first.text).toContain(`offset ${first.data.next_offset}`);
  const second = await call("continue", { offset: first.data.next_offset });
  expect(second.data).toMatchObject({ thread: first.data.thread, next_offset: null });
  expect(first.data.briefing + second.data.briefing).toBe(repo.run("continue").stdout);
});
