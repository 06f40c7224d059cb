/** Where today's JSON has lost or changed something of the release's. A key may be added; an item of a list may not. */
export function lostFrom(then: unknown, today: unknown, at = "$"): string[] {
  const changed = [`${at} was ${JSON.stringify(then)} and is ${JSON.stringify(today)}`];
  if (typeof then !== "object" || then === null) return then === today ? [] : changed;
  if (typeof today !== "object" || today === null || Array.isArray(then) !== Array.isArray(today)) return changed;
  if (Array.isArray(then) && then.length !== (today as unknown[]).length) return changed;
  return Object.entries(then).flatMap(([key, value]) => lostFrom(value, today[key], `${at}.${key}`));
}

/** The release's lines that today's output lacks, or has out of order. */
export function lostLines(then: string[] = [], today: string[] = []) {
  let next = 0;
  return then.filter((line) => {
    const found = today.indexOf(line, next);
    if (found >= 0) next = found + 1;
    return found < 0;
  });
}
