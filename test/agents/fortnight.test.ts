// A seeded fortnight in which nobody runs `done` and few notes are written. `FORTNIGHT_SEEDS=2-20` plays more of them.
import { expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";
import { agent, DAY, LIMIT, minute, rows, saying } from "./agent";

const [first, last = first] = (process.env.FORTNIGHT_SEEDS ?? "1").split("-").map(Number);
const SEEDS = Array.from({ length: last - first + 1 }, (_, at) => first + at);

interface Job {
  /** Its file is `job-N`, and each of its prompts has `-N-`. */
  number: number;
  isUncommitted: boolean;
  isCutOff: boolean;
  /** A note says "Open a PR", on a branch that is not merged yet. */
  branch?: string;
}

function play(repo: Repo, seed: number, log: string[]) {
  let state = seed * 7919;
  const random = (below: number) => (state = (state * 48271) % 2147483647) % below;
  const jobs: Job[] = [];
  const tried = new Set<string>();
  let now = 0;
  let conversations = 0;
  const fileOf = ({ number }: Job) => `job-${number}`;
  const commit = (job: Job) => {
    repo.git("add", fileOf(job));
    repo.git("commit", "-qm", fileOf(job));
    job.isUncommitted = false;
  };
  const some = (test: (job: Job) => unknown) => jobs.filter(test).at(random(jobs.filter(test).length || 1));
  const rowOf = (job: Job) => rows(repo, now).find(({ files }) => files.includes(fileOf(job)));

  function runPrinted(text: string) {
    for (const [command] of text.matchAll(/majordomus (?:continue|restore|log|show|board)[\w -]*/g)) {
      const args = command.trim().split(" ").slice(1);
      if (tried.has(command)) continue;
      tried.add(command);
      const ran = repo.run(...args, ...(args[0] === "restore" ? ["--dry-run"] : []), { env: minute(now) });
      expect(ran, command).toMatchObject({ status: 0 });
    }
  }

  function open() {
    const chat = agent(repo, `chat-${conversations++}`, "claude");
    const told = chat.start(now);
    expect(told).not.toMatch(/private|answer/);
    for (const [, number] of told.matchAll(/request-(\d+)-/g)) expect(jobs[Number(number)].isCutOff, told).toBe(true);
    runPrinted(told);
    return chat;
  }

  function work(chat: ReturnType<typeof agent>, job: Job) {
    const ending = random(4);
    repo.write({ [fileOf(job)]: `at ${now}` });
    chat.call("tool", now, { tool_name: "Bash" });
    Object.assign(job, { isUncommitted: true, isCutOff: ending === 0 });
    if (ending >= 2) commit(job);
    chat.stop(now + 1, job.isCutOff ? LIMIT : saying("an answer"));
  }

  function begin() {
    const [chat, job] = [open(), { number: jobs.length, isUncommitted: false, isCutOff: false }];
    jobs.push(job);
    if (random(2) === 0) chat.turn(now++, `private-${job.number}- what do you make of my manager?`);
    chat.prompt(now, `request-${job.number}- please make it so`);
    return { chat, job: job as Job };
  }

  const steps: Record<string, () => void> = {
    "a question": () => open().turn(now, "private- a question and no more", {}, saying("an answer")),
    "a job": () => {
      const { chat, job } = begin();
      work(chat, job);
    },
    "a job with a note, on a branch": () => {
      const { chat, job } = begin();
      repo.git("switch", "-qc", (job.branch = `topic-${job.number}`));
      repo.write({ [fileOf(job)]: "whole" });
      chat.call("tool", now, { tool_name: "Bash" });
      commit(job);
      chat.handOver(now, note(`topic ${job.number}`, "committed", "Open a PR"));
      chat.stop(now + 1);
      repo.git("switch", "-q", "main");
    },
    "a successor": () => {
      const job = some(({ isUncommitted }) => isUncommitted);
      if (!job) return;
      const chat = open();
      chat.prompt(now, "go on");
      expect(chat.run(now, "continue", rowOf(job).id).stdout).toContain(`| request-${job.number}-`);
      work(chat, job);
    },
    "the user commits or discards": () => {
      const job = some(({ isUncommitted }) => isUncommitted);
      if (job && random(2) === 0) commit(job);
      else if (job) repo.write({ [fileOf(Object.assign(job, { isUncommitted: false }))]: null });
      if (job && repo.git("ls-files", fileOf(job))) repo.git("checkout", "-q", fileOf(job));
    },
    "a branch is squashed": () => {
      const job = some(({ branch }) => branch);
      if (!job) return;
      repo.git("merge", "-q", "--squash", job.branch);
      repo.git("commit", "-qm", "squashed");
      repo.git("branch", "-qD", job.branch);
      job.branch = undefined;
    },
  };
  const names = [...Object.keys(steps), "a job", "a job", "a successor"];

  for (let day = 0; day < 14; day++) {
    for (let hour = 0; hour < 2; hour++) {
      now = day * DAY + hour * 60;
      log.push(names[random(names.length)]);
      steps[log.at(-1)]();
    }
    now += 60;
    const shown = rows(repo, now).map(({ files }) => files.join());
    const mustBe = jobs.filter(({ isUncommitted, branch }) => isUncommitted || branch).map(fileOf);
    // Whether a cut-off job is over once the user has dealt with its file, nobody can tell until it is stale.
    const mayBe = jobs.filter(({ isCutOff }) => isCutOff).map(fileOf);
    expect(shown, "open work is lost").toEqual(expect.arrayContaining(mustBe));
    expect([...mustBe, ...mayBe], "finished work is open").toEqual(expect.arrayContaining(shown));
    expect(new Set(shown).size, "one job has two rows").toBe(shown.length);
    if (day % 4 === 0) runPrinted(repo.run("board", { env: minute(now) }).stdout);
  }
  expect(jobs.length).toBeGreaterThan(3);
}

test.for(SEEDS)(
  "fortnight %i: finished work is not open, open work is not lost, no words stray",
  { timeout: 300_000 },
  (seed, { repo }) => {
    const log: string[] = [];
    try {
      play(repo, seed, log);
    } catch (error) {
      (error as Error).message += `\nafter:\n${log.join("\n")}`;
      throw error;
    }
  },
);
