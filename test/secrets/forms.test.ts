import { expect, test } from "vitest";
import { maskLikelySecrets } from "../../src/secrets/likely";
import { findOutgoingSecrets } from "../../src/secrets/outgoing";
import { note, test as inSandbox } from "../support/sandbox";
import { CREDENTIALS, PLAIN, UNSEEN_CREDENTIALS, UNSEEN_PLAIN } from "./samples";

function getsThrough(line: string) {
  const [before, secret, after] = line.split(/[«»]/);
  const masked = maskLikelySecrets(before + secret + after);
  const ends = [secret.slice(0, 6), secret.slice(-6)].filter((end) => !(before + after).includes(end));
  return !masked.includes("(masked ") || ends.some((end) => masked.includes(end));
}

const isMasked = (line: string) => maskLikelySecrets(line) !== line;

test("credentials are masked as people paste them, and masking again changes nothing", () => {
  expect(CREDENTIALS.filter(getsThrough)).toEqual([]);
  expect(CREDENTIALS.map((line) => maskLikelySecrets(line.replace(/[«»]/g, ""))).filter(isMasked)).toEqual([]);
});

test("plain code and prose are left alone, and may leave the machine", async () => {
  expect(PLAIN.filter(isMasked)).toEqual([]);
  expect(await findOutgoingSecrets(PLAIN.join("\n"))).toEqual([]);
});

test("of 30 unseen credentials at most 3 get through, and of 30 plain lines at most 1 is masked", () => {
  expect(UNSEEN_CREDENTIALS.filter(getsThrough).length).toBeLessThanOrEqual(3);
  expect(UNSEEN_PLAIN.filter(isMasked).length).toBeLessThanOrEqual(1);
});

inSandbox("a local database's stock password does not stop an export, and a real one does", ({ repo }) => {
  repo.handOver(note("use postgres://postgres:postgres@localhost/dev"));
  expect(repo.json("export", "--all", "--output", "../backup.json").exported).toHaveLength(1);
  repo.handOver(note("use postgres://postgres:" + "postgres@db.shop.io/prod"));
  expect(repo.run("export", "--all", "--output", "../backup.json").status).toBe(15);
});
