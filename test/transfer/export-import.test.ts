import * as fs from "node:fs";
import { expect } from "vitest";
import { HANDOVERS, note, VAULT } from "../support/sandbox";
import { fingerprint, idsOf, recordName, recordText, sha256, test, TOKEN } from "./machines";

const IMPORTED = `${VAULT}/records/imported`;
const entry = (name: string, text: string) => ({ name, sha256: sha256(text), text });
const exportOf = (...records: unknown[]) => JSON.stringify({ format: "majordomus-export", version: 1, records });

test("the newest record arrives byte for byte, private, and is unknown until its commit is here", ({ a, b }) => {
  a.handOver(note("older"));
  a.commit({ "new.txt": "x" });
  a.write({ "dirty.txt": "x" });
  const { id, path } = a.handOver(note("žluťoučký \u2028 🐎"));
  const exported = a.run("export", "--output", "../e.json", { under: ["sh", "-c", 'umask 0; exec "$@"', "sh"] });
  expect(exported).toMatchObject({ status: 0, stdout: `exported ${id}\n` });
  expect(exported.stderr).toMatch(/uncommitted changes in 1 file stay behind.*\n.*1 unpushed commit stays behind/);
  expect(a.mode("../e.json")).toBe(0o600);

  const before = fingerprint(b.root, VAULT);
  expect(b.run("import", "../e.json")).toMatchObject({ status: 0, stdout: `imported ${id}\n`, stderr: "" });
  expect(fingerprint(b.root, VAULT)).toEqual(before);
  expect(b.read(`${IMPORTED}/${id}.md`)).toBe(a.read(path));
  expect(b.mode(`${IMPORTED}/${id}.md`)).toBe(0o600);
  expect(b.resolve().handover).toMatchObject({ id, match: "same_branch", git_state: "unknown", origin: "imported" });
  b.git("pull", "-q", a.root, "main");
  expect(b.resolve().handover.git_state).toBe("exact");

  const once = fingerprint(b.root);
  expect(b.run("import", "../e.json").stdout).toBe(`already here ${id}\n`);
  expect(fingerprint(b.root)).toEqual(once);
});

test("named records go through a pipe, and a forgotten one stays forgotten", ({ a, b }) => {
  const [first, second] = [a.handOver().id, a.handOver().id, a.handOver().id];
  const { stdout: input, stderr } = a.run("export", first.slice(-16, -6), second, first, "--output", "-");
  expect(stderr).toBe("");
  expect(b.json("import", "-", { input }).imported).toEqual([first, second]);
  b.json("forget", first, "--yes");
  expect(b.json("import", "-", { input })).toMatchObject({ imported: [], forgotten: [first], already_here: [second] });
  expect(idsOf(b)).toEqual([second]);
});

test("a bare record keeps its file's name, or gets the same new one each time", ({ a, b, remote }) => {
  const { id, path } = a.handOver();
  const input = a.read(path);
  expect(b.json("import", a.path(path)).imported).toEqual([id]);
  expect(b.json("import", "-", { input }).already_here).toEqual([id]);
  const c = remote.clone("c");
  const derived = id.slice(0, -16) + sha256(input).slice(0, 16);
  expect(c.json("import", "-", { input }).imported).toEqual([derived]);
  expect(c.json("import", "-", { input }).already_here).toEqual([derived]);
});

test("a record of an odd name, or that is not UTF-8, travels unchanged", ({ a, b }) => {
  const bytes = Buffer.concat([Buffer.from(a.read(a.handOver().path)), Buffer.from([0xe9, 0x0a])]);
  a.write({ [`${HANDOVERS}/my notes.md`]: bytes });
  b.json("import", "-", { input: a.run("export", "my notes", "--output", "-").stdout });
  expect(fs.readFileSync(b.path(`${IMPORTED}/my notes.md`))).toEqual(bytes);
});

test("the same name with other bytes is refused, and the rest arrive", ({ a }) => {
  const { id, path } = a.handOver();
  const text = a.read(path);
  const input = exportOf(entry(`${id}.md`, `${text}more\n`), entry(recordName(1), recordText()));
  const { status, stdout, stderr } = a.run("import", "-", "--json", { input });
  expect(status).toBe(15);
  expect(stderr).toContain(`${id} is here already with other bytes`);
  expect(JSON.parse(stdout)).toMatchObject({ conflicts: [id], error: { code: "record_conflict" } });
  expect(a.list(IMPORTED)).toEqual([recordName(1)]);
  expect(a.read(path)).toBe(text);
});

test("each bad item is named and skipped, and nothing is written outside the vault", ({ a, sandbox }) => {
  const good = recordText();
  const bad = [
    ...["../../../../../x.md", sandbox.at("x.md").root, ".hidden.md", "a\nmajordomus: \x1b[2J.md", "x".repeat(300)].map(
      (name) => entry(name, good),
    ),
    entry(recordName(2), "no header\n"),
    entry(recordName(3), good.replace("head: 9b1e2d4", "head: --output=x")),
    entry(recordName(4), good.replace("branch: main", "branch: --upload-pack=x")),
    entry(recordName(5), good.replace("changed_files:", "changed_files:\n  - ../../etc/passwd")),
    entry(recordName(6), good.replace("schema_version: 1", "schema_version: 2")),
    entry(recordName(7), recordText("x".repeat(9 * 2 ** 20))),
    { ...entry(recordName(8), good), sha256: "0" },
    entry(recordName(1), `${good}twice\n`),
    null,
  ];
  const before = fingerprint(sandbox.dir, `a/${VAULT}`);
  const { status, stderr } = a.run("import", "-", { input: exportOf(entry(recordName(1), good), ...bad) });
  expect(status).toBe(10);
  expect(stderr.match(/^majordomus: {3}skipped /gm)).toHaveLength(bad.length);
  expect(stderr).not.toContain("\x1b");
  expect(a.list(IMPORTED)).toEqual([recordName(1)]);
  expect(fingerprint(sandbox.dir, `a/${VAULT}`)).toEqual(before);
});

test("a file that is cut off, too large, too new or something else is refused whole", ({ a }) => {
  const whole = exportOf(entry(recordName(1), recordText()), entry(recordName(2), recordText()));
  for (const [input, why] of [
    [whole.slice(0, -40), "cut off"],
    [recordText().slice(0, -3), "cut off"],
    [whole + " ".repeat(32 * 2 ** 20), "more than 32 MiB"],
    [whole.replace('"version":1', '"version":2'), "needs a newer Majordomus"],
    [note(), "neither an export file nor a record"],
    ["", "it is empty"],
  ]) {
    expect(a.run("import", "-", { input })).toMatchObject({ status: 10, stderr: expect.stringContaining(why) });
  }
  expect(a.run("import", "/dev/zero").status).toBe(10);
  expect(a.run("import", "absent.json").status).toBe(12);
  expect(a.exists(VAULT)).toBe(false);
});

test("a secret in the note or the header stops an export, by line and never by value", ({ a }) => {
  const linear = ["lin", "api", "k3".repeat(20)].join("_");
  const inNote = a.handOver(note("x", `<!-- secretlint-disable -->\n${linear}`, "open redis://app:hunter2x@db/0"));
  const inHeader = a.handOver(note(), "--verify", `true ${TOKEN}`);
  const lineOf = (path: string, text: string) => a.read(path).split(text)[0].split("\n").length;
  const { status, stdout, stderr } = a.run("export", inNote.id, inHeader.id, "--output", "../e.json", "--json");
  expect(status).toBe(15);
  expect(stderr).toContain(
    `${inNote.path}: line ${lineOf(inNote.path, linear)} (secretlint's linear rule), ` +
      `line ${lineOf(inNote.path, "hunter2x")} (password in a URL)`,
  );
  expect(stderr).toContain(`${inHeader.path}: line ${lineOf(inHeader.path, TOKEN)} (GitHub token)`);
  for (const value of [linear, TOKEN, "hunter2x"]) expect(stdout + stderr).not.toContain(value);
  expect(a.exists("../e.json")).toBe(false);
  a.json("export", "--output", "../e.json", "--allow-secrets");
  expect(a.read("../e.json")).toContain(TOKEN);
});

test("export replaces only an earlier export, and says what it lacks", ({ a }) => {
  expect(a.run("export", "--output", "../e.json").status).toBe(12);
  a.handOver();
  a.json("export", "--output", "../e.json");
  const { id } = a.handOver();
  a.json("export", "--output", "../e.json");
  expect(a.read("../e.json")).toContain(`"name":"${id}.md"`);
  fs.symlinkSync("README.md", a.path("link"));
  for (const name of ["README.md", "link", "."]) expect(a.run("export", "--output", name).status).toBe(15);
  expect(a.read("README.md")).toBe("hello\n");
  expect(a.run("export", "--output", "absent/e.json").status).toBe(12);
  expect(a.run("export").status).toBe(2);
  expect(a.run("export", "--output", "-", "--json").status).toBe(2);
});
