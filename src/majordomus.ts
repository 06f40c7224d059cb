#!/usr/bin/env node
// Compiling code that runs once is most of what a command costs beyond Node and git. So the build keeps V8's bytecode
// beside each bundle that runs on every turn. Both are made together and never at run time, so it cannot be stale.
// Another Node than the one that built them finds none, and compiles as usual.
import { existsSync, readFileSync } from "node:fs";
import { Script } from "node:vm";

type Require = (id: string) => unknown;
type Bundle = (module: { exports: unknown }, require: Require, folder: string) => void;

/** Those of Node's modules that are slow to load, and that many runs never call. */
const SLOW = /^node:(?:child_process|crypto|os|querystring|tty|zlib)$/;

/** A `require` for the bundles in `folder`, and for what they require in turn. */
function bundleLoader(folder: string, nodeRequire: Require): Require {
  const loaded = new Map<string, { exports: unknown }>();
  const onFirstUse = (id: string, real?: object): object =>
    new Proxy({}, { get: (_, key): unknown => Reflect.get((real ??= nodeRequire(id) as object), key) });
  const load: Require = (id) => {
    let module = loaded.get(id);
    // Each source file asks for Node's modules anew, and Node is slow to answer even the second time.
    if (!module && !id.startsWith("./"))
      loaded.set(id, (module = { exports: SLOW.test(id) ? onFirstUse(id) : nodeRequire(id) }));
    if (module) return module.exports;
    const filename = folder + id.slice(1);
    // eslint-disable-next-line no-restricted-syntax -- bytecode is good for one system only, whichever that is
    const bytecode = `${filename}.${process.version}-${process.platform}-${process.arch}.bytecode`;
    const source = `(function(module,require,__dirname){${readFileSync(filename, "utf8")}\n})`;
    const script = new Script(source, {
      filename,
      cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
    });
    loaded.set(id, (module = { exports: {} }));
    (script.runInThisContext() as Bundle)(module, load, folder);
    return module.exports;
  };
  return load;
}

bundleLoader(__dirname, require)("./cli-main.js");
