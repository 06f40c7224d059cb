// A bundle of its own: it loads Intl, which takes as long as Node's own start, and only a terminal is worth that.
export { default as widthOf } from "string-width";
