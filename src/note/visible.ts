// Spelled out, because a Unicode property class costs a millisecond to compile on every run.
const INVISIBLE =
  // eslint-disable-next-line no-misleading-character-class
  /[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb]|[\udb40-\udb43][\udc00-\udfff]|\ud834[\udd73-\udd7a]/g;
const SPACE_ENTITY = /&(?:nbsp|ensp|emsp|thinsp|zwnj|zwj|#32|#160|#8203|#x20|#xa0|#x200b);/gi;

export function withoutInvisible(text: string): string {
  const visible = text.replace(INVISIBLE, "");
  return visible.includes("&") ? visible.replace(SPACE_ENTITY, " ") : visible;
}

/** One line without the HTML comments that close on it. */
export function withoutComments(text: string): string {
  let kept = "";
  let from = 0;
  for (let open = text.indexOf("<!--"); open >= 0; open = text.indexOf("<!--", from)) {
    const close = text.indexOf("-->", open + 2);
    if (close < 0) break;
    kept += text.slice(from, open);
    from = close + 3;
  }
  return kept + text.slice(from);
}
