import { isoSeconds } from "../base/time";

const KEY_LENGTH = 64;
const STAMP_LENGTH = "20260903T201455Z".length;
const LAST_STAMP_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);
const RECORD_NAME =
  /^\d{4}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3])[0-5]\d[0-5]\dZ--[\w.-]+$(?<=.--(?:[0-9a-f]{7}|NONE)--[0-9a-f]{16}\.md)/;

export function branchKey(branch: string): string {
  return branch.replace(/[^\w.-]/gu, "-").slice(0, KEY_LENGTH);
}

export function recordId(stamp: string, branch: string, head: string, suffix: string): string {
  return [stamp, branchKey(branch), head.slice(0, 7), suffix].join("--");
}

/** A file name of the form that we and the shell tool write. */
export function isRecordName(name: string): boolean {
  return RECORD_NAME.test(name);
}

export function idOfName(name: string): string {
  return name.endsWith(".md") ? name.slice(0, -3) : name;
}

/** The id in a name such as `<id>.md~` or `.<id>.md.swp`. */
export function idInside(name: string): string | undefined {
  return /\d{8}T\d{6}Z--[\w.-]+--[0-9a-f]{16}/.exec(name)?.[0];
}

/** The random part of an id, which is enough to name a record in a command. */
export function suffixOfId(id: string): string {
  return isRecordName(`${id}.md`) ? id.slice(-16) : id;
}

export function stampOfName(name: string): string {
  return name.slice(0, STAMP_LENGTH);
}

export function stampOfTime(time: number): string {
  return isoSeconds(Math.min(time, LAST_STAMP_TIME)).replace(/[-:]/g, "");
}

/** A record's place in its branch's order. */
export function stampOf({ name, createdAt }: { name: string; createdAt: number }): string {
  return isRecordName(name) ? stampOfName(name) : stampOfTime(createdAt);
}

/** The clock, or one second after the branch's newest: order must hold within a second, and when a clock steps back. */
export function nextStamp(now: number, newest: string | undefined): string {
  if (newest === undefined) return stampOfTime(now);
  const part = (start: number, length = 2): number => Number(newest.slice(start, start + length));
  return stampOfTime(Math.max(now, Date.UTC(part(0, 4), part(4) - 1, part(6), part(9), part(11), part(13) + 1)));
}
