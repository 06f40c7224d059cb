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
