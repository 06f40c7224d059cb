import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tryGit } from "./run";
import type { Scratch } from "./scratch";

/** Both sides' changes to `base`; undefined when they conflict, or a side is not text. */
export function mergeText(scratch: Scratch, base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  const files = Object.entries({ ours, base, theirs }).map(([side, bytes]) => {
    writeFileSync(join(scratch.folder, side), withPlainLineEnds(bytes));
    return join(scratch.folder, side);
  });
  const { status, stdout } = tryGit(scratch, ["merge-file", "--stdout", ...files]);
  if (status !== 0) return undefined;
  const wantsCrlf = isCrlf(theirs) === isCrlf(base) ? isCrlf(ours) : isCrlf(theirs);
  return wantsCrlf ? Buffer.from(stdout.toString("latin1").replace(/\r?\n/g, "\r\n"), "latin1") : stdout;
}

/** A worktree's file may have CRLF where its blob has LF, which would make each line a change. */
export function withPlainLineEnds(bytes: Buffer): Buffer {
  return isCrlf(bytes) ? Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1") : bytes;
}

function isCrlf(bytes: Buffer): boolean {
  return bytes.includes("\r\n") && !bytes.includes(0) && !/(?<!\r)\n/.test(bytes.toString("latin1"));
}
