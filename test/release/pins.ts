// Holds today's output against the first release's, which is kept in test/fixtures/release/.
// `RECORD_RELEASE=1 npx vitest run test/release/commands` writes those files anew, always from the released binary.
import * as fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { BIN, PROJECT, test, type Ran, type Repo, type RunOptions, type Sandbox } from "../support/sandbox";
import { lostFrom, lostLines } from "./compare";
import { releasedBin } from "./released";

const RECORDING = Boolean(process.env.RECORD_RELEASE);
/** After any real file's time, and within the years that git reads. */
const START = Date.UTC(2090, 0, 1, 10);

export interface Pin extends RunOptions {
  /** Stdout may gain lines. Otherwise only stderr may, since scripts read the whole of stdout. */
  grows?: boolean;
  /** The text is prose that may be reworded, so only these words of it are held, in JSON's strings too. */
  says?: string[];
  /** Keys of the JSON whose text may be reworded. */
  prose?: string[];
}

export class Situation {
  readonly outputs: Record<string, unknown> = {};
  private minutes = 0;
  /** Each record's random suffix, and the name that stands for it. */
  private readonly suffixes = new Map<string, string>();

  constructor(
    readonly sandbox: Sandbox,
    readonly bin: string,
    private readonly pinned: Record<string, Output>,
  ) {
    this.wait(0);
  }

  /** Moves the clock, for git too, so that commits have the same ids in every run. */
  wait(minutes: number) {
    this.minutes += minutes;
    const now = new Date(START + this.minutes * 60_000).toISOString();
    Object.assign(this.sandbox.env, { MAJORDOMUS_NOW: now, GIT_AUTHOR_DATE: now, GIT_COMMITTER_DATE: now });
  }

  /** Runs a command, a minute after the last one, and holds what it printed against the release. */
  pin(repo: Repo, name: string, args: string[], { grows, says, prose = [], ...options }: Pin = {}): Ran {
    this.wait(1);
    const ran = repo.exec([process.execPath, this.bin, ...args], options);
    const stdout = this.normalise(ran.stdout);
    for (const words of says ?? []) expect.soft(stdout, name).toContain(words);
    const json = /^[{[]/.test(stdout) ? without(JSON.parse(stdout), prose) : undefined;
    const text = json === undefined && says === undefined ? linesOf(stdout) : undefined;
    const stderr = linesOf(this.normalise(ran.stderr));
    this.hold(name, { status: ran.status, json, stdout: text, stderr }, grows);
    return ran;
  }

  /** The same for a value that came another way, such as by MCP or the library. */
  pinValue(name: string, value: unknown, prose: string[] = []) {
    this.wait(1);
    this.hold(name, { json: without(JSON.parse(this.normalise(JSON.stringify(value))), prose) });
  }

  private hold(name: string, today: Output, grows = false) {
    expect(this.outputs).not.toHaveProperty([name]);
    this.outputs[name] = today;
    if (RECORDING) return;
    const then = this.pinned[name];
    expect.soft(today.status, `${name}: status, with ${today.stderr}`).toBe(then.status);
    expect.soft(lostFrom(then.json, today.json), `${name}: JSON`).toEqual([]);
    expect.soft(lostLines(then.stderr, today.stderr), `${name}: lines lost from ${today.stderr}`).toEqual([]);
    if (grows) expect.soft(lostLines(then.stdout, today.stdout), `${name}: lines lost from stdout`).toEqual([]);
    else expect.soft(today.stdout, `${name}: stdout`).toEqual(then.stdout);
  }

  /** A record is named after the minute that it was written in, at the same length, so that columns stay. */
  private normalise(text: string) {
    for (const [, time, suffix] of text.matchAll(/T(\d{4})\d\dZ--\S+?--\w+--([0-9a-f]{16})/g))
      this.suffixes.set(suffix, `id${time}`.padEnd(16, "x"));
    const nameOf = (hex: string) => [...this.suffixes].find(([suffix]) => suffix.startsWith(hex))?.[1];
    return text
      .replaceAll(this.sandbox.dir, "/sandbox")
      .replace(/\b[0-9a-f]{8,16}\b/g, (hex) => nameOf(hex)?.slice(0, hex.length) ?? hex)
      .replace(/\b(t-\d{14}-)[0-9a-f]{4}\b/g, "$1xxxx")
      .replace(/("sha256": ?")[0-9a-f]{64}/g, "$1…")
      .replace(/("verify_seconds": ?)\d+/g, "$10");
  }
}

interface Output {
  status?: number | null;
  json?: unknown;
  stdout?: string[];
  stderr?: string[];
}

const linesOf = (text: string) => (text === "" ? [] : text.split("\n"));

/** Keeps the keys, and that each holds text. */
function without(json: unknown, prose: string[]) {
  const blank = (key: string, value: unknown) => (prose.includes(key) && typeof value === "string" ? "…" : value);
  return JSON.parse(JSON.stringify(json, blank));
}

export function situation(title: string, file: string, play: (situation: Situation) => void | Promise<void>) {
  const path = join(PROJECT, "test/fixtures/release", `${file}.json`);
  test(title, async ({ sandbox, skip }) => {
    const pinned = RECORDING ? {} : JSON.parse(fs.readFileSync(path, "utf8"));
    const played = new Situation(sandbox, RECORDING ? releasedBin(skip) : BIN, pinned);
    await play(played);
    if (RECORDING) fs.writeFileSync(path, `${JSON.stringify(played.outputs, null, 1)}\n`);
    else expect(Object.keys(played.outputs)).toEqual(Object.keys(pinned));
  });
}
