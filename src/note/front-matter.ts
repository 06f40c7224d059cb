import type { Lines } from "./lines";

const KEY = /^[^\s#:*>`<-][^:]{0,200}:(?:\s|$)/;
const COMMENT_OR_CONTINUATION = /^(?:[\s#]|- |$)/;

/**
 * How many lines the note's own front matter takes.
 * A note may also open with a rule and have another further down, so what lies between must look like YAML.
 */
export function frontMatterLength(lines: Lines): number {
  if (lines.whole(0).trimEnd() !== "---") return 0;
  const opensWithKey = KEY.test(lines.whole(1));
  let hasKey = false;
  for (let line = 1; line < lines.count; line++) {
    const text = lines.whole(line).trimEnd();
    if (text === "---" || text === "...") return hasKey ? line + 1 : 0;
    if (KEY.test(text)) hasKey = true;
    else if (!opensWithKey && !COMMENT_OR_CONTINUATION.test(text)) return 0;
  }
  return 0;
}
