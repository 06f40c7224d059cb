import { safeLine, shorten } from "../base/text";
import type { Environment } from "../base/world";
import { isTerminal, STDERR, writeAll } from "../system/process";

export interface ProgressLine {
  show: (activity: string, percent?: number) => void;
  /** Call it before anything else is printed. */
  clear: () => void;
}

/** Work that is over sooner shows nothing. */
const QUIET_START = 400;
const REDRAW_PAUSE = 100;
const ERASE_LINE = "\r\x1b[K";

/** One line on a terminal's stderr that is written over as the work goes on. */
export function progressLine(env: Environment): ProgressLine {
  const isShown = env.TERM !== "dumb" && isTerminal(STDERR);
  let nextDraw = performance.now() + QUIET_START;
  let isDrawn = false;
  return {
    show: (activity, percent) => {
      if (!isShown || performance.now() < nextDraw) return;
      nextDraw = performance.now() + REDRAW_PAUSE;
      isDrawn = true;
      const share = percent === undefined ? "" : ` ${Math.floor(percent)}%`;
      writeAll(STDERR, `${ERASE_LINE}majordomus: ${shorten(safeLine(activity), 50)}...${share}`);
    },
    clear: () => {
      if (isDrawn) writeAll(STDERR, ERASE_LINE);
      isDrawn = false;
    },
  };
}
