import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { majordomus, makeRepository, NOTE } from "../repository.mjs";

export default function handover(bench) {
  const sizes = [
    { label: "", records: 100, ledgerLines: 100, limits: [3.0, 2.0] },
    {
      label: ", 10,000 records, 20 open threads, 100,000 ledger lines",
      threads: 20,
      records: 10_000,
      ledgerLines: 100_000,
      limits: [4.2, 2.8],
    },
  ];
  for (const { label, limits, threads = 1, ...size } of sizes) {
    const cwd = makeRepository(`handover-${size.records}`, size);
    const folders = [".ai/local/state/handovers", ".git/majordomus/records/written"].map((folder) => join(cwd, folder));
    for (let index = 1; index < threads; index++)
      majordomus(cwd, ["handover", "--new"], NOTE.replace("login", `part ${index}`));
    const kept = readdirSync(folders[0]).length;
    const reset = () => {
      for (const name of readdirSync(folders[0]).slice(kept)) folders.forEach((folder) => rmSync(join(folder, name)));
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
    if (threads === 1) continue;
    bench.time(`\`briefing\`${label}`, { cwd, args: ["briefing"], expect: /More: 16 other open threads/, limit: 4.2 });
    const { ratio } = bench.time(`\`handover --resolve\`${label}`, {
      cwd,
      args: ["handover", "--resolve"],
      expect: /^Handover/,
    });
    const args = ["handover", "--list", "--limit", "5"];
    bench.time(`\`handover --list --limit 5\`${label}`, { cwd, args, expect: /^(?:.*\.md\n){5}$/, limit: 2 * ratio });
  }
}
