// Builds dist/. Every `import()` or `require()` of a source file becomes a self-contained CommonJS bundle that loads
// only when that line runs: a command then reads two or three files, and CommonJS starts faster than ES modules.
import { build } from "esbuild";
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { writeBytecode } from "./bytecode.mjs";
import { licenceNotices } from "./licences.mjs";
import { writePlugin } from "./plugin.mjs";

const root = resolve(dirname(fileURLToPath(import.meta.url)), "..");
const dist = join(root, "dist");
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
/** The files whose types the library shows. They import nothing else, so no bundled library's types leak. */
const PUBLIC_TYPES = ["index", "base/failure", "base/results"];

const bundleName = (file) => relative(join(root, "src"), file).replace(/\.ts$/, "").replace(/[\\/]/g, "-");

/** The board's page is browser code. The bundle that writes it holds it as text. */
async function bundleBoardPage() {
  const folder = join(root, "src/board/page");
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [join(folder, "main.ts"), join(folder, "style.css")],
    outdir: dist,
    write: false,
    bundle: true,
    target: "es2022",
    minify: true,
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
  });
  const [script, style] = [".js", ".css"].map((end) => outputFiles.find(({ path }) => path.endsWith(end)).text);
  // The policy lets only this script and this style run, by their hashes.
  const hashOf = (text) => createHash("sha256").update(text).digest("base64");
  const [head, tail] = readFileSync(join(folder, "page.html"), "utf8")
    .replace("SCRIPT_HASH", hashOf(script))
    .replace("STYLE_HASH", hashOf(style))
    .replace("<style></style>", () => `<style>${style}</style>`)
    .split("<script></script>");
  const page = { head, tail: `<script>${script}</script>${tail}` };
  return { page, inputs: Object.keys(metafile.inputs).map((input) => resolve(root, input)) };
}

/** esbuild leaves the letters of a regular expression as they are, and one of them slows the reading of a whole bundle. */
function keepToAscii(file) {
  const escape = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(file, readFileSync(file, "utf8").replace(/[^\0-\x7f]/g, escape));
}

async function bundleAll() {
  const queue = new Map([
    [join(root, "src/majordomus.ts"), "majordomus"],
    [join(root, "src/cli/main.ts"), "cli-main"],
    [join(root, "src/index.ts"), "index"],
    [join(root, "src/cli/background-sync.ts"), "background-sync"],
  ]);
  const lazyBundles = {
    name: "lazy-bundles",
    setup(plugin) {
      plugin.onResolve({ filter: /^\./ }, ({ kind, path, importer, resolveDir }) => {
        if (kind === "import-statement" || !importer.startsWith(join(root, "src"))) return undefined;
        const file = resolve(resolveDir, `${path}.ts`);
        queue.set(file, bundleName(file));
        return { path: `./${bundleName(file)}.js`, external: true };
      });
    },
  };
  const { page, inputs } = await bundleBoardPage();
  // The loop also visits what the plugin adds to the queue.
  for (const [file, name] of queue) {
    const { metafile } = await build({
      absWorkingDir: root,
      entryPoints: [file],
      outfile: join(dist, `${name}.js`),
      bundle: true,
      platform: "node",
      format: "cjs",
      target: "node20",
      mainFields: ["module", "main"],
      supported: { "dynamic-import": false },
      define: { PACKAGE_VERSION: JSON.stringify(version), BOARD_PAGE: JSON.stringify(JSON.stringify(page)) },
      minify: true,
      lineLimit: 200,
      legalComments: "none",
      metafile: true,
      logLevel: "warning",
      plugins: [lazyBundles],
    });
    keepToAscii(join(dist, `${name}.js`));
    inputs.push(...Object.keys(metafile.inputs).map((input) => resolve(root, input)));
  }
  return inputs;
}

async function writeTypes() {
  const { default: ts } = await import("typescript");
  for (const name of PUBLIC_TYPES) {
    const source = readFileSync(join(root, "src", `${name}.ts`), "utf8");
    const { outputText, diagnostics } = ts.transpileDeclaration(source, { reportDiagnostics: true });
    if (diagnostics.length > 0)
      throw new Error(`${name}.ts: ${ts.flattenDiagnosticMessageText(diagnostics[0].messageText)}`);
    const file = join(dist, "types", `${name}.d.ts`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, outputText);
  }
}

rmSync(dist, { recursive: true, force: true });
const inputs = await bundleAll();
chmodSync(join(dist, "majordomus.js"), 0o755);
writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), licenceNotices(inputs));
await writePlugin(root);
writeBytecode(dist);
await writeTypes();
