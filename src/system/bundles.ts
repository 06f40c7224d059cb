// Compiling code that runs once is most of what a command costs beyond Node and git. So the build keeps V8's bytecode
// beside each bundle that runs on every turn. Both are made together and never at run time, so it cannot be stale.
// Another Node than the one that built them finds none, and compiles as usual.
import { readFileSync } from "node:fs";
import { Script } from "node:vm";

type Require = (id: string) => unknown;
type Bundle = (module: { exports: unknown }, require: Require, folder: string) => void;

export function bytecodeFile(bundle: string): string {
  return `${bundle}.${process.version}-${process.platform}-${process.arch}.bytecode`;
}

export function compileBundle(file: string, cachedData?: Buffer): Script {
  return new Script(`(function(module,require,__dirname){${readFileSync(file, "utf8")}\n})`, {
    filename: file,
    cachedData,
  });
}

/** A `require` for the bundles in `folder`, and for what they require in turn. */
export function bundleLoader(folder: string, nodeRequire: Require): Require {
  const loaded = new Map<string, { exports: unknown }>();
  const load: Require = (id) => {
    if (!id.startsWith("./")) return nodeRequire(id);
    let module = loaded.get(id);
    if (module) return module.exports;
    const file = folder + id.slice(1);
    let bytecode: Buffer;
    try {
      bytecode = readFileSync(bytecodeFile(file));
    } catch {
      return nodeRequire(id);
    }
    loaded.set(id, (module = { exports: {} }));
    (compileBundle(file, bytecode).runInThisContext() as Bundle)(module, load, folder);
    return module.exports;
  };
  return load;
}
