// The parts that we use of two libraries that come without types.

declare module "cross-spawn" {
  export { spawn, spawnSync as sync } from "node:child_process";
}

declare module "which" {
  export function sync(command: string, options: { nothrow: true; pathExt: string }): string | null;
}
