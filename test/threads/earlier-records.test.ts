// The index that spares readers the opening of each record.
import { expect } from "vitest";
import { shelve } from "../board/scene";
import { test, VAULT } from "../support/sandbox";
import { work } from "./scene";

const INDEX = `${VAULT}/index/records`;
const threads = (repo) => repo.json("handover", "--list").handovers.map(({ thread }) => thread);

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
