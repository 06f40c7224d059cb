import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addRecords, majordomus, makeRepository, NOTE } from "../repository.mjs";

const RECORDS = 10_000;
const SHELVES = [".ai/local/state/handovers", ".git/majordomus/records/written"];
const MIXED_LINE = "- Krok: příliš žluťoučký kůň; ο δρόμος; Straße; проверка входа; 로그인 확인 — hotovo.\n";
/** About 5 KB too, of which more than half is not ASCII. */
const MIXED_NOTE = NOTE.replace(/(?:^- .*\n)+/m, MIXED_LINE.repeat(42));

export default function search(bench) {
  const cwd = makeRepository("search", { records: 0 });
  addRecords(cwd, RECORDS);
  const names = readdirSync(join(cwd, SHELVES[0])).sort();
  const rewrite = (name, change) => {
    const text = change(readFileSync(join(cwd, SHELVES[0], name), "utf8"));
    for (const shelf of SHELVES) writeFileSync(join(cwd, shelf, name), text);
  };
  const time = (name, args, expect) => {
    const { megabytes } = bench.time(`\`search\`, 10,000 records, ${name}`, {
      cwd,
      args: ["search", ...args],
      expect,
      limit: 15,
    });
    bench.figure("its peak memory", { value: megabytes, limit: 200, unit: " MB" });
  };

  // The oldest record has the rare words, so no search can stop early.
  rewrite(names[0], (text) => `${text}A quokka, and ŘEŘICHA.\n`);
  time("a rare word", ["quokka"], /^.*quokka.*\n$/);
  time("a word in every record", ["login"], /^(?:.*login.*\n){50}$/);
  time("the same with all 10,000 hits", ["login", "--limit", "10000"], /^(?:.*\n){10000}$/);
  for (const name of names) rewrite(name, (text) => text.replace(NOTE, MIXED_NOTE));
  time("a rare word in text that is not ASCII", ["řeřicha"], /^.*ŘEŘICHA.*\n$/);
  time("a word in every record, not ASCII", ["ΔΡΌΜΟΣ"], /^(?:.*δρόμος.*\n){50}$/);
  rmSync(cwd, { recursive: true });

  diffs(bench);
}

function diffs(bench) {
  const cwd = makeRepository("diff", { records: 0 });
  const lines = Array.from({ length: 30_000 }, (_, index) => `- Step ${index} is done and tested.\n`);
  const changed = lines.map((line, index) => (index % 100 === 0 ? `- Step ${index} is undone.\n` : line));
  majordomus(cwd, ["handover"], NOTE + lines.join(""));
  const args = ["show", majordomus(cwd, ["handover"], NOTE + changed.join("")).trim(), "--diff"];
  bench.time("`show --diff`, 1 MiB, every hundredth line changed", { cwd, args, expect: /^\+- Step 0 /m });
}
