import { lintSource } from "@secretlint/core";
import { creator } from "@secretlint/secretlint-rule-preset-recommend";
import fc from "fast-check";
import { posix, win32 } from "node:path";
import { expect, test } from "vitest";
import { Failure } from "../../src/base/failure";
import { hideCredentials, withoutCredentials } from "../../src/git/remote";
import { findOutgoingSecrets } from "../../src/secrets/outgoing";
import { formatExports, parseExport } from "../../src/sync/export-file";
import { flawOf, isSafeName } from "../../src/sync/items";
import { readLayout, recordPath } from "../../src/sync/records";
import { runs } from "./runs";

const joined = (...parts: string[]) => fc.array(fc.constantFrom(...parts), { maxLength: 8 }).map((all) => all.join(""));
const anyText = fc.string({ unit: "binary" });
const anyName = fc.oneof(anyText, joined("..", ".", "/", "\\", "C:", "a", ".md", ".git", "\0", "\n", " ", "č"));
const anyBytes = fc.oneof(anyText, fc.uint8Array()).map((content) => Buffer.from(content));
const anyItems = fc.uniqueArray(fc.record({ name: anyName, bytes: anyBytes }), { selector: ({ name }) => name });
/** The blob of a ref's `version` file. */
const VERSION = { path: "version", mode: "100644", id: "e166a77345c9822bd049d21769c6a120c5b4e6ff" };

test("an export gives back every name and byte", () => {
  fc.assert(
    fc.property(anyItems, (items) => {
      expect(parseExport(formatExports(items)[0])).toEqual({ items, skipped: [] });
    }),
    runs(200),
  );
});

test("an export that is cut anywhere before its last brace is refused", () => {
  fc.assert(
    fc.property(anyItems, fc.nat(), (items, at) => {
      const file = formatExports(items)[0];
      expect(() => parseExport(file.subarray(0, at % (file.length - 1)))).toThrow(Failure);
    }),
    runs(200),
  );
});

test("a changed byte in an export never gives content that was not sent", () => {
  fc.assert(
    fc.property(anyItems, fc.nat(), fc.nat(255), (items, at, byte) => {
      const file = formatExports(items)[0];
      file[at % file.length] = byte;
      let arrived: { bytes: Buffer }[] = [];
      try {
        arrived = parseExport(file).items;
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
      }
      for (const { bytes } of arrived) expect(items.map((item) => item.bytes)).toContainEqual(bytes);
    }),
    runs(300),
  );
});

test("entries of any shape are each skipped with a reason", () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue()), (records) => {
      const offer = parseExport(Buffer.from(JSON.stringify({ format: "majordomus-export", version: 1, records })));
      expect(offer.skipped).toHaveLength(records.length);
    }),
    runs(200),
  );
});

test("a name that passes is a visible file directly in its folder, on any system", () => {
  const bytes = Buffer.from("---\nschema_version: 1\ncreated_at: 2026-09-03\nbranch: main\nhead: NONE\n---\n");
  fc.assert(
    fc.property(anyName, (name) => {
      fc.pre(flawOf({ name, bytes }) === undefined);
      for (const path of [posix, win32])
        expect(path.parse(path.join("shelf", name))).toMatchObject({ dir: "shelf", base: name });
      expect(name).not.toMatch(/^\.|[\0\n\x1b]/);
      expect(Buffer.from(name).toString()).toBe(name);
    }),
    runs(500),
  );
});

test("each entry of a ref is a record in its one place, a marker, or skipped", () => {
  const path = fc.oneof(
    anyName,
    anyName.map(recordPath),
    fc
      .tuple(fc.constantFrom("c0", "0f", "..", "other"), anyName)
      .map(([fan, key]) => `records/${fan}/20260903T201455Z--${key}--9b1e2d4--c0ffee1234567890.md`),
    fc.tuple(joined("records/", "other/", "forgotten/"), anyName).map((parts) => parts.join("")),
  );
  const entry = fc.record({
    path,
    mode: fc.constantFrom("100644", "100644", "120000", "160000"),
    id: fc.constant("0"),
  });
  fc.assert(
    fc.property(fc.uniqueArray(entry, { selector: ({ path }) => path }), (entries) => {
      fc.pre(entries.every(({ path }) => path !== "version"));
      const { records, markers, roots, skipped } = readLayout([VERSION, ...entries]);
      expect(records.size + markers.size + roots.length + skipped.length).toBe(entries.length);
      expect([...records.keys(), ...markers].every(isSafeName)).toBe(true);
      for (const [name, found] of records) expect(found).toMatchObject({ path: recordPath(name), mode: "100644" });
    }),
    runs(300),
  );
});

test("no part of a URL's password is shown", () => {
  const password = joined("WORD", "@", ":", "/", "#", "?", "%40", "!", "1").map((rest) => `WORD${rest}`);
  fc.assert(
    fc.property(fc.constantFrom("https", "ssh", "git", "helper::https"), password, (scheme, secret) => {
      const url = `${scheme}://user:${secret}@host.example:8443/team/r.git`;
      expect(withoutCredentials(url)).toBe(
        `${scheme}://${scheme === "ssh" ? "user@" : ""}host.example:8443/team/r.git`,
      );
      const quoted = `fatal: '${url}' (port ${secret.split("/")[0]}) ${decodeURIComponent(url)}`;
      expect(hideCredentials(quoted, [url])).not.toContain("WORD");
    }),
    runs(300),
  );
});

test("every line on which secretlint's own engine reports is held against a record", async () => {
  const filler = (length: number) => "aB3dE9".repeat(20).slice(0, length);
  const secrets = [
    ["lin", "api", filler(40)].join("_"),
    ["shpat", filler(32)].join("_"),
    ["SG", filler(22), filler(43)].join("."),
    ["ghp", filler(36)].join("_"),
    ["xoxb", filler(10), filler(10)].join("-"),
    ["https://deploy", `${filler(12)}@db.test`].join(":"),
  ];
  const config = { rules: [{ id: creator.meta.id, rule: creator }] };
  const text = fc.array(fc.constantFrom(...secrets, "plain words", "🐎 č", "", "\r"), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(text, async (lines) => {
      const content = lines.join("\n");
      const source = { content, filePath: "record.md", ext: ".md", contentType: "text" } as const;
      const { messages } = await lintSource({ source, options: { config } });
      const wanted = new Set(messages.map(({ range }) => content.slice(0, range[0]).split("\n").length));
      expect(wanted.size).toBe(lines.filter((line) => secrets.includes(line)).length);
      expect(new Set((await findOutgoingSecrets(content)).map(({ line }) => line))).toEqual(wanted);
    }),
    // The engine's profiler keeps every call and searches them all, so an unbounded run never ends.
    { ...runs(30), numRuns: Math.min(runs(30).numRuns, 300) },
  );
});
