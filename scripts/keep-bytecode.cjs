// Preloaded by bytecode.mjs. When the command ends, writes what V8 has compiled of each bundle that it ran.
/* eslint-disable @typescript-eslint/no-require-imports */
const { writeFileSync } = require("node:fs");
const vm = require("node:vm");

vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    const file = `${options.filename}.${process.version}-${process.platform}-${process.arch}.bytecode`;
    process.on("exit", () => writeFileSync(file, this.createCachedData()));
  }
};
