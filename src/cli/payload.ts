import { parseJsonObject } from "../base/json";
import { isTerminal, STDIN } from "./terminal";

const PATIENCE = 2000;
const MAX_CHARACTERS = 32 * 1024 * 1024;

/** A hook's stdin. A host may leave it open, so it ends as soon as it is one JSON object, or after a short wait. */
export function readPayload(): Promise<string> {
  if (isTerminal(STDIN)) return Promise.resolve("");
  return new Promise((resolve) => {
    let text = "";
    const finish = (): void => {
      clearTimeout(timer);
      process.stdin.destroy();
      resolve(text);
    };
    const timer = setTimeout(finish, PATIENCE);
    process.stdin.setEncoding("utf8").on("end", finish).on("error", finish);
    process.stdin.on("data", (chunk: string) => {
      text += chunk;
      if (text.length > MAX_CHARACTERS || (chunk.trimEnd().endsWith("}") && parseJsonObject(text))) finish();
    });
  });
}
