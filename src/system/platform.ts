export const IS_WINDOWS = process.platform === "win32";
export const IS_LINUX = process.platform === "linux";
/** Windows has access lists instead, which a new file takes from its folder. */
export const HAS_FILE_MODES = !IS_WINDOWS;
