/* eslint-disable @typescript-eslint/no-require-imports */
// An import would load these at every start, and most commands need none of them.

export function loadCrypto(): typeof import("node:crypto") {
  return require("node:crypto") as typeof import("node:crypto");
}

export function loadOs(): typeof import("node:os") {
  return require("node:os") as typeof import("node:os");
}

export function loadTty(): typeof import("node:tty") {
  return require("node:tty") as typeof import("node:tty");
}

export function sha256(content: Uint8Array | string): string {
  return loadCrypto().createHash("sha256").update(content).digest("hex");
}
