import type { Environment } from "../base/world";
import { IS_WINDOWS } from "./platform";
import { findProgram, startProgram } from "./programs";

const OPENER = IS_WINDOWS ? "explorer" : process.platform === "darwin" ? "open" : "xdg-open";

/** Hands a file to $BROWSER, or else to the desktop, and does not wait. False when there is no such program. */
export function openInBrowser(path: string, env: Environment): boolean {
  const program = findProgram(env.BROWSER ?? "", env) ?? findProgram(OPENER, env);
  if (program !== undefined) startProgram(program, [path], { env, detached: true, stdio: "ignore" }).unref();
  return program !== undefined;
}
