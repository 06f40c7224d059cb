import { Buffer } from "node:buffer";
import { Failure } from "../base/failure";
import { byteLength } from "../base/text";

export const MAX_NOTE_BYTES: number = 1024 * 1024;
/** No longer input can be a note: UTF-16 takes two bytes for one of UTF-8, and two for its BOM. */
export const MAX_INPUT_BYTES: number = 2 * MAX_NOTE_BYTES + 2;

const NUL_OR_LONE_SURROGATE = /[\0\ud800-\udfff]/u;

/** The stored form of a note: no BOM, LF line ends, a final newline. */
export function decodeNote(input: Uint8Array | string): string {
  const text = typeof input === "string" ? checkString(input) : decodeBytes(input);
  const note = text.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n");
  if (note.trim() === "") {
    throw new Failure("empty_note", "the note is empty", {
      hint: "`majordomus handover --template` prints a blank note to fill in",
    });
  }
  return note.endsWith("\n") ? note : `${note}\n`;
}

function checkString(text: string): string {
  checkSize(byteLength(text) - (text.startsWith("\ufeff") ? 3 : 0));
  const bad = text.search(NUL_OR_LONE_SURROGATE);
  if (bad >= 0) throw badEncoding("Unicode", byteLength(text.slice(0, bad)), text[bad]);
  return text;
}

function decodeBytes(input: Uint8Array): string {
  const bytes = Buffer.from(input.buffer, input.byteOffset, input.length);
  const mark = bytes.toString("hex", 0, 3);
  if (mark.startsWith("fffe") || mark.startsWith("feff")) return decodeUtf16(bytes);
  checkSize(bytes.length - (mark === "efbbbf" ? 3 : 0));
  return decodeUtf8(bytes);
}

function decodeUtf8(bytes: Buffer): string {
  const text = bytes.toString("utf8");
  let offset = 0;
  let measured = 0;
  // Bad bytes decode to U+FFFD, which a note may also hold in its own right.
  for (const { 0: character, index } of text.matchAll(/[\0\ufffd]/g)) {
    offset += byteLength(text.slice(measured, index));
    measured = index;
    const spelledOut = bytes[offset] === 0xef && bytes[offset + 1] === 0xbf && bytes[offset + 2] === 0xbd;
    if (!spelledOut) throw badEncoding("UTF-8", offset, character);
  }
  return text;
}

function decodeUtf16(bytes: Buffer): string {
  checkSize(Math.ceil(bytes.length / 2) - 1);
  const units = Buffer.from(bytes.subarray(2, bytes.length - (bytes.length % 2)));
  const text = (bytes[0] === 0xfe ? units.swap16() : units).toString("utf16le");
  checkSize(byteLength(text));
  const bad = text.search(NUL_OR_LONE_SURROGATE);
  if (bad >= 0) throw badEncoding("UTF-16", 2 + 2 * bad, text[bad]);
  if (bytes.length % 2 === 1) throw badEncoding("UTF-16", bytes.length - 1, undefined);
  return text;
}

function checkSize(bytes: number): void {
  if (bytes <= MAX_NOTE_BYTES) return;
  throw new Failure("note_too_large", `the note is over the limit of 1 MiB (${MAX_NOTE_BYTES} bytes)`, {
    hint: "leave logs and other long output in files, and name those in the note",
  });
}

function badEncoding(encoding: string, offset: number, character: string | undefined): Failure {
  const fault = character === "\0" ? "holds a NUL" : `is not valid ${encoding}`;
  return new Failure("bad_encoding", `the note ${fault} at byte offset ${offset}`, {
    hint: "a note is text: save it as UTF-8, or as UTF-16 with a BOM",
  });
}
