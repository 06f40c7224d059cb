import { loadOs, type Environment } from "../base/world";

export const IS_WINDOWS = process.platform === "win32";
export const IS_LINUX = process.platform === "linux";
/** Windows has access lists instead, which a new file takes from its folder. */
export const HAS_FILE_MODES = !IS_WINDOWS;

/** Hosts on Windows go by the profile, even where Git Bash has set HOME. */
export function homeOf(env: Environment): string {
  return (IS_WINDOWS ? env.USERPROFILE : env.HOME) || loadOs().homedir();
}
