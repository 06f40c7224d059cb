import { readSync } from "node:fs";
import { errorCode } from "../base/errors";
import { sleepSync } from "../base/time";
import { makeStdinNonBlocking, parsePayload } from "../hosts/payload";
import { isTerminal, STDIN } from "./terminal";

const TIMEOUT_MS = 2000;
const MAX_BYTES = 32 * 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;

/** A hook's stdin. A host may leave it open, so it ends as soon as it is one JSON object, or after a short wait. */
export function readPayload(): string {
  if (isTerminal(STDIN)) return "";
  makeStdinNonBlocking();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const chunks: Buffer[] = [];
  const text = (): string => Buffer.concat(chunks).toString();
  const deadline = Date.now() + TIMEOUT_MS;
  for (let total = 0; total < MAX_BYTES;) {
    try {
      const count = readSync(STDIN, buffer);
      if (count === 0) break;
      chunks.push(Buffer.from(buffer.subarray(0, count)));
      total += count;
      if (/\}\s*$/.test(buffer.toString("latin1", Math.max(0, count - 8), count)) && parsePayload(text())) break;
    } catch (error) {
      // Only while there is nothing to read: on a crowded machine the time may pass with the payload waiting.
      if (errorCode(error) !== "EAGAIN" || Date.now() >= deadline) break;
      sleepSync(1);
    }
  }
  return text();
}
