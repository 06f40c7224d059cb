import { expect } from "vitest";
import { completesLikeAnyShell, showsObjectives } from "../completion/cases";

const ASK = `majordomus completion fish | source
for line in $argv; complete -C "majordomus $line"; echo '<end>'; end`;

completesLikeAnyShell((place, typed) => {
  const { stdout, stderr } = place.exec(["fish", "-c", ASK, "--", ...typed]);
  expect(stderr).toBe("");
  const answers = stdout.split("<end>\n");
  return typed.map((line, index) => {
    const start = line.lastIndexOf(" ") + 1;
    // Fish also lists loose matches, and takes those only when no offer begins with the typed word.
    const offers = answers[index]
      .split("\n")
      .map((offer) => offer.split("\t")[0])
      .filter((offer) => offer !== "" && offer.startsWith(line.slice(start)));
    return offers.length === 0 ? line : line.slice(0, start) + offers.join(" | ").replace(/\/$/, "");
  });
});

showsObjectives((place, typed) => place.exec(["fish", "-c", ASK, "--", typed]).stdout);
