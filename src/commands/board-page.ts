import { Failure } from "../base/failure";
import { safeLine } from "../base/text";
import { pageFormat } from "../board/html";
import { openPage, writePage } from "../board/write-page";
import type { Invocation, Outcome } from "./command";
import { outputPath } from "./input";

export async function run({ world, cwd, flags }: Invocation): Promise<Outcome> {
  const file = flags.text("html");
  if (file === "-") {
    throw new Failure("usage", "--html writes to a file, not to stdout", { hint: "name one: --html board.html" });
  }
  const remarks: string[] = [];
  const format = pageFormat(flags.has("all"), (line) => remarks.push(line));
  const page = await (file === undefined ? openPage(world, format) : writePage(world, outputPath(cwd, file), format));
  return { json: page, text: `${safeLine(page.path)}\n`, remarks, isCommitted: true };
}
