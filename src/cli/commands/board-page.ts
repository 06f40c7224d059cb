import { Failure } from "../../base/failure";
import { safeLine } from "../../base/text";
import { PAGE_FORMAT } from "../../board/html";
import { writePage } from "../../ops/board/write-page";
import { outputPath } from "../output-path";
import type { Invocation, Outcome } from "../spec";

export async function run({ world, cwd, flags }: Invocation): Promise<Outcome> {
  const file = flags.text("html") ?? "";
  if (file === "-") {
    throw new Failure("usage", "--html writes to a file, not to stdout", { hint: "name one: --html board.html" });
  }
  const page = await writePage(world, outputPath(cwd, file), PAGE_FORMAT);
  return { json: page, text: `${safeLine(page.path)}\n`, isCommitted: true };
}
