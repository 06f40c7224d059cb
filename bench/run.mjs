// `npm run bench [-- SUITE...]` prints a Markdown table. Each file in suites/ is a suite.
import { readdirSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { measure } from "./measure.mjs";
import { git, scratch } from "./repository.mjs";

const rows = [];
const empties = [];
let isOverLimit = false;

const bench = {
  /** A figure of any kind. `value` and `limit` are numbers in `unit`. */
  figure(name, { value, limit, unit, floor = "", milliseconds }) {
    const show = (number) => (number === undefined ? "" : `${Number(number.toFixed(number < 10 ? 2 : 0))}${unit}`);
    const isOver = value > limit;
    isOverLimit ||= isOver;
    rows.push([
      name,
      `${show(value)}${isOver ? " (over)" : ""}`,
      show(limit),
      floor,
      milliseconds ? `${milliseconds.toFixed(0)} ms` : "",
    ]);
    console.error(rows.at(-1).join("  "));
  },

  /** A command's time as a ratio to an empty script. See `measure` for the options. */
  time(name, { limit, ...options }) {
    const result = measure(options);
    empties.push(result.empty);
    const floor = `${result.floor.toFixed(2)}× (${result.gitCalls} git)`;
    const most = typeof limit === "function" ? limit(result) : limit;
    bench.figure(name, { value: result.ratio, limit: most, unit: "×", floor, milliseconds: result.milliseconds });
    return result;
  },
};

const known = readdirSync(new URL("suites", import.meta.url)).map((file) => file.replace(".mjs", ""));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;
for (const suite of wanted) {
  if (!known.includes(suite)) throw new Error(`no suite ${suite}; there are ${known.join(", ")}`);
  await (await import(`./suites/${suite}.mjs`)).default(bench);
}

const header = ["What", "Measured", "Limit", "Floor", "Time"];
for (const row of [header, header.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
const empty =
  empties.length > 0
    ? `; an empty script took ${Math.min(...empties).toFixed(0)} to ${Math.max(...empties).toFixed(0)} ms`
    : "";
console.log(`\n${machine}; ${process.platform}, Node ${process.versions.node}, ${git(scratch, "version")}${empty}.`);
process.exitCode = isOverLimit ? 1 : 0;
