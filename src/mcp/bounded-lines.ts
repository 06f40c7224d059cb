import { Transform } from "node:stream";

/** A note of 1 MiB fits, however its JSON is escaped. The SDK closes the connection at 10 MiB. */
const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;
const KEPT_BYTES = 1024;
const NEWLINE = 0x0a;
const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[^"\\\0-\x1f]*")\s*`;
const OTHER_KEY = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*`;
// Clients put a request's id before its parameters or after them.
const ID_FIRST = new RegExp(String.raw`^\s*\{\s*(?:${OTHER_KEY},\s*)*${ID}`);
const ID_LAST = new RegExp(String.raw`${ID}(?:,\s*${OTHER_KEY})*\}\s*$`);

export const TOO_LARGE =
  "the message is over the limit of 8 MiB, so nothing was done; a note may be 1 MiB: leave long output in files";

/** Passes on whole lines. One that is too long is dropped as it comes, and `onTooLarge` gets its request's id. */
export function boundedLines(onTooLarge: (id: string | number | undefined) => void): Transform {
  let parts: Buffer[] = [];
  let size = 0;
  return new Transform({
    // So that lines are never joined into a chunk over the limit.
    readableObjectMode: true,
    transform(chunk: Buffer, _, done) {
      for (let start = 0; start < chunk.length;) {
        const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
        parts.push(chunk.subarray(start, end));
        size += end - start;
        start = end;
        if (size > MAX_MESSAGE_BYTES) parts = bothEnds(Buffer.concat(parts));
        if (chunk[end - 1] !== NEWLINE) break;
        if (size > MAX_MESSAGE_BYTES) onTooLarge(idIn(Buffer.concat(parts).toString()));
        else this.push(Buffer.concat(parts));
        [parts, size] = [[], 0];
      }
      done();
    },
  });
}

function bothEnds(bytes: Buffer): Buffer[] {
  return [Buffer.from(bytes.subarray(0, KEPT_BYTES)), Buffer.from(bytes.subarray(-KEPT_BYTES))];
}

function idIn(ends: string): string | number | undefined {
  const id = (ID_FIRST.exec(ends) ?? ID_LAST.exec(ends))?.[1];
  return id === undefined ? undefined : id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
