const AUTOLINK = /^<(?:[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*|[^\s<>@]+@[^\s<>@]+)>/;

/**
 * Follows `<…>` along one line: how many are still open at its end,
 * or undefined when the line holds text outside them.
 */
export function openAngles(text: string, openBefore: number): number | undefined {
  let open = openBefore;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (open === 0) {
      if (character === "<" && !AUTOLINK.test(text.slice(at))) open++;
      else if (character.trim() !== "") return undefined;
    } else if (character === "<" && !isOperator(text, at)) open++;
    else if (character === ">" && !isOperator(text, at)) open--;
  }
  return open;
}

/** As in `a -> b` and `n < 3`, which a placeholder's own words may hold. */
function isOperator(text: string, at: number): boolean {
  return text[at + 1] === " " && at > 0 && " -=".includes(text.charAt(at - 1));
}

export function isBracePlaceholder(text: string): boolean {
  return text.startsWith("{{") && text.endsWith("}}") && text.indexOf("}}") >= text.length - 3;
}

/** Whether one pair of brackets holds the whole text. `[[…]]` is a wiki link. */
export function isBracketed(text: string): boolean {
  if (!text.startsWith("[") || (text.startsWith("[[") && text.endsWith("]]"))) return false;
  let open = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === "[") open++;
    else if (text[at] === "]" && --open === 0) return at === text.length - 1;
  }
  return false;
}

const FILLER =
  /^(?:tb[acd]|to ?do|fixme|wip|x{3,}|n\/a|placeholder|to be (?:determined|decided|done|written)|fill (?:this |me )?in)?$/i;

/** Whether a line is only `TBD`, or a label with a placeholder after it. Unlike a bare placeholder, this is accepted. */
export function saysNothing(shown: string): boolean {
  const value = shown
    .slice(0, 300)
    .replace(/[*_`]/g, "")
    .replace(/^[^:<[{]{1,40}[:：](?=\s|$)/, "")
    .trim();
  if (isBracketed(value) || isBracePlaceholder(value)) return !/^\[[\d\s,.]+\]$/.test(value);
  return openAngles(value, 0) === 0 || FILLER.test(value.replace(/[().…?!-]/g, "").trim());
}
