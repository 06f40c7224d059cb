import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makeRepository, NOTE } from "../repository.mjs";

export default function handover(bench) {
  const sizes = [
    { label: "", records: 100, ledgerLines: 100, limits: [3.0, 1.8] },
    { label: ", 10,000 records, 100,000 ledger lines", records: 10_000, ledgerLines: 100_000, limits: [4.2, 2.8] },
  ];
  for (const { label, limits, ...size } of sizes) {
    const cwd = makeRepository(`handover-${size.records}`, size);
    const folders = [".ai/local/state/handovers", ".git/majordomus/records/written"].map((folder) => join(cwd, folder));
    const reset = () => {
      for (const name of readdirSync(folders[0]).slice(size.records))
        folders.forEach((folder) => rmSync(join(folder, name)));
    };
    const commands = [
      ["`handover`", { args: ["handover"], input: NOTE, reset }],
      ["`handover --resolve --path`", { args: ["handover", "--resolve", "--path"] }],
    ];
    commands.forEach(([name, options], index) => {
      const { memoryRatio } = bench.time(name + label, {
        cwd,
        expect: /^\.ai.*\.md\n$/,
        limit: limits[index],
        ...options,
      });
      bench.figure("its peak memory", { value: memoryRatio, limit: 1.6, unit: "×" });
    });
  }
}
