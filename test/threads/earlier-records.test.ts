// Records without a thread, and the index that spares readers the opening of each.
import { expect } from "vitest";
import { shelve } from "../board/scene";
import { released } from "../release/released";
import { REFTABLE, test, VAULT } from "../support/sandbox";
import { openWork, work } from "./scene";

const INDEX = `${VAULT}/index/records`;
const threads = (repo) => repo.json("handover", "--list").handovers.map(({ thread }) => thread);

test("the first release's notes are in their previous one's thread, and its `done` ends the whole branch", ({
  repo,
  skip,
}) => {
  const old = released(repo, skip);
  const first = old.handOver(work("one"));
  repo.handOver(work("one"));
  const second = repo.handOver(work("two"), "--new");
  old.handOver(work("two, further"));
  expect(threads(repo)).toEqual([second.id, second.id, first.id, first.id]);
  expect(openWork(repo)).toEqual(["one", "two, further"]);
  old.json("done");
  expect(openWork(repo)).toEqual([]);
});

// In a reftable the first release itself took the second note for a sequel to the first.
test.skipIf(REFTABLE)(
  "its notes stay with a renamed branch, and are history on one that was made anew",
  async ({ repo, skip }) => {
    const old = released(repo, skip);
    const nextSecond = () => new Promise((wake) => setTimeout(wake, 1050));
    repo.git("switch", "-c", "work");
    const kept = old.handOver(work("kept"));
    repo.git("branch", "-m", "kept");
    await nextSecond();
    repo.git("switch", "-c", "work");
    const gone = old.handOver(work("gone"));
    repo.git("switch", "kept");
    expect(repo.resolve().handover).toMatchObject({ id: kept.id, earlier_branch: false });
    await nextSecond();
    repo.git("branch", "-D", "work");
    repo.git("switch", "-c", "work");
    expect(repo.resolve().handover).toMatchObject({ id: gone.id, earlier_branch: true });
  },
);

test("the index changes no answer when older records arrive, one is forgotten, or it is damaged", ({ repo }) => {
  const arrive = (day: number, branch = "main") =>
    shelve(repo, "synced", { branch, created_at: `2020-01-${day}T00:00:00Z` });
  const ids = [11, 12, 13, 14, 15, 16, 17, 18].map((day) => arrive(day));
  const { id } = repo.handOver(work("mine"), "--new");
  const changes = [
    () => arrive(10, "other"),
    () => repo.json("forget", ids[0], "--yes"),
    () => repo.write({ [`${VAULT}/records/synced/${ids[7]}.md`]: null }),
    () => repo.write({ [INDEX]: repo.read(INDEX).slice(0, 99) }),
  ];
  for (const change of changes) {
    repo.handOver(work("mine"), "--thread", id);
    expect(repo.exists(INDEX)).toBe(true);
    change();
    const answer = () => [threads(repo), repo.json("board", "--all").threads.map(({ handover }) => handover.id)];
    const indexed = answer();
    repo.exec(["rm", "-f", INDEX]);
    expect(indexed).toEqual(answer());
  }
});
