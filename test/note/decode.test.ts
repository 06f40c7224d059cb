import { describe, expect, test } from "vitest";
import { decodeNote, MAX_INPUT_BYTES, MAX_NOTE_BYTES } from "../../src/note/validate";
import { failureOf } from "./refusal";

const utf16le = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
const utf16be = (text: string) => utf16le(text).swap16();
const refusal = (input: Uint8Array | string) => failureOf(() => decodeNote(input));
const NOTE = "# Cíl 🚀\n\nkept \ufffd as is  \n";

describe("the stored form", () => {
  test.each<[string, Uint8Array | string]>([
    ["a string", NOTE],
    ["a string with a BOM", `\ufeff${NOTE}`],
    ["UTF-8", Buffer.from(NOTE)],
    ["UTF-8 with a BOM", Buffer.from(`\ufeff${NOTE}`)],
    ["a view into other bytes", new TextEncoder().encode(`xx${NOTE}`).subarray(2)],
    ["UTF-16 LE", utf16le(NOTE)],
    ["UTF-16 BE with CRLF", utf16be(NOTE.replaceAll("\n", "\r\n"))],
    ["CR line ends", NOTE.replaceAll("\n", "\r")],
    ["no final newline", NOTE.slice(0, -1)],
  ])("is the same for %s", (_, input) => {
    expect(decodeNote(input)).toBe(NOTE);
  });

  test("leaves the caller's bytes alone", () => {
    const bytes = utf16be(NOTE);
    decodeNote(bytes);
    expect(bytes).toEqual(utf16be(NOTE));
  });
});

test.each<[string, Uint8Array | string, string]>([
  ["Latin-1", Buffer.from("caf\xe9\n", "latin1"), "not valid UTF-8"],
  ["a character cut short", Buffer.from("61efbf", "hex"), "not valid UTF-8"],
  ["an encoded surrogate", Buffer.from("61eda080", "hex"), "not valid UTF-8"],
  ["UTF-16 without a BOM", Buffer.from("# A", "utf16le"), "NUL"],
  ["a NUL in UTF-16", utf16be("ab\0"), "NUL"],
  ["a lone surrogate in UTF-16", utf16le("a\ud800b"), "UTF-16"],
  ["half a UTF-16 unit", utf16le("ab").subarray(0, 5), "UTF-16"],
  ["a lone surrogate in a string", "é🚀\udc00", "half of a character"],
])("%s is refused", (_, input, message) => {
  expect(refusal(input)).toMatchObject({ code: "bad_encoding", message: expect.stringContaining(message) });
});

test.each(["", "\ufeff", " \r\n\t\n"])("%j is an empty note", (input) => {
  expect(refusal(Buffer.from(input))?.code).toBe("empty_note");
});

describe("the size limit", () => {
  const largest = `${"a".repeat(MAX_NOTE_BYTES - 1)}\n`;

  test.each<[string, (text: string) => Uint8Array | string]>([
    ["a string", (text) => text],
    ["UTF-8", (text) => Buffer.from(text)],
    ["UTF-8 with a BOM", (text) => Buffer.from(`\ufeff${text}`)],
    ["UTF-16", utf16le],
  ])("is exactly 1 MiB for %s", (_, encode) => {
    expect(decodeNote(encode(largest))).toHaveLength(MAX_NOTE_BYTES);
    expect(refusal(encode(`a${largest}`))?.message).toContain("limit of 1 MiB");
    expect(refusal(encode(`é${largest.slice(1)}`))?.code).toBe("note_too_large");
  });

  test("comes before the encoding, for an endless input that was cut", () => {
    expect(refusal(Buffer.alloc(MAX_INPUT_BYTES + 1))?.code).toBe("note_too_large");
    expect(refusal(utf16le(`${largest}a`).subarray(0, MAX_INPUT_BYTES + 1))?.code).toBe("note_too_large");
  });
});
