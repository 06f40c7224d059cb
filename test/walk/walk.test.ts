// Seeded random walks. `WALK_SEEDS=7 npm run test:long -- test/walk` takes one again, and `WALK_SEEDS=100-199` a hundred new ones.
import { expect } from "vitest";
import { test } from "../support/sandbox";
import { Model, seeds, WORKERS } from "./model";
import { COMMON, STEPS } from "./steps";

const LENGTH = 40;

test.for(seeds("3-4"))(
  "walk %i loses no note, and gives no other work's note as an instruction",
  (seed, { sandbox }) => {
    const m = new Model(sandbox, seed);
    try {
      for (let step = 0; step < LENGTH; step++) {
        // Every fourth walk is on the real clock, where many steps fall within one second.
        const now = new Date(Date.UTC(2090, 0, 1, 0, step)).toISOString();
        if (seed % 4 !== 0) Object.assign(sandbox.env, { MAJORDOMUS_NOW: now, GIT_COMMITTER_DATE: now });
        while (STEPS[m.pick([...Object.keys(STEPS), ...COMMON, ...COMMON])!](m) === false);
        if (m.notes.length > 0) checkBriefing(m, m.pick(WORKERS)!);
      }
      expect(m.notes.length).toBeGreaterThan(0);
      for (const { id, text } of m.notes) expect(m.here.repo.run("show", id, "--note").stdout).toBe(text);
      expect(m.as("person", ["handover", "--list"]).handovers.map(({ id }) => id)).toEqual(
        expect.arrayContaining(m.notes.map(({ id }) => id)),
      );
    } catch (error) {
      (error as Error).message += `\nafter:\n${m.log.join("\n")}`;
      throw error;
    }
  },
);

function checkBriefing(m: Model, worker: string) {
  const { briefing, id } = m.as(worker, ["briefing"]);
  const said = (what: string) => `${what}, for the ${worker}:\n${briefing}`;
  const open = m.open();
  for (const { newest } of open) expect(briefing, said("open work is hidden")).toContain(newest.objective);
  const own = m.here.own.get(worker);
  if (worker !== "person" && own && open.includes(own)) expect(id, said("it is not given its own")).toBe(own.newest.id);

  const given = m.notes.filter(({ next }) => briefing.includes(next));
  if (given.length === 0 || briefing.includes("not an instruction")) return;
  const thread = m.threads.find(({ newest }) => newest.id === id);
  expect(given, said("a note that was replaced is an instruction")).toEqual([thread?.newest]);
  expect(m.belongsHere(thread!), said("other work is an instruction")).toBe(true);
  expect(m.merged(thread!), said("merged work is an instruction")).not.toBe("yes");
  expect(m.files(), said("work that is missing is an instruction")).toEqual(
    expect.arrayContaining(thread!.newest.uncommitted),
  );
}
