// npm runs this for `npm ci`, `npm pack`, and an install from a folder or a git URL.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

// Output goes to stderr, because `npm pack` prints its result on stdout.
const node = (...args) => execFileSync(process.execPath, args, { stdio: ["ignore", 2, 2] });

// A global install skips devDependencies, and the build tools are among them.
if (!existsSync("node_modules/esbuild")) {
  const here = ["--global=false", "--location=project", "--prefix", "."];
  node(process.env.npm_execpath, "ci", ...here, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
}
node("scripts/build.mjs");

// For a global install from git, npm links the destination to this clone and then deletes the clone.
const prefix = process.env.npm_config_global_prefix;
if (prefix && basename(process.cwd()).startsWith("git-clone")) {
  const destination = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "majordomus");
  const isLink = existsSync(destination) && lstatSync(destination).isSymbolicLink();
  if (isLink && realpathSync(destination) === realpathSync(".")) {
    unlinkSync(destination);
    mkdirSync(destination);
  }
}
