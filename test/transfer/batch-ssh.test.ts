import { expect, test } from "vitest";
import { batchSshCommand } from "../../src/git/transport";

test.for([
  [{}, "ssh -o BatchMode=yes"],
  [{ GIT_SSH_COMMAND: "'C:\\My Tools\\SSH.exe' -i key" }, "'C:\\My Tools\\SSH.exe' -i key -o BatchMode=yes"],
  [{ GIT_SSH: "/opt/my tools/ssh" }, '"$GIT_SSH" -o BatchMode=yes'],
  [{ GIT_SSH: "C:\\PuTTY\\plink.exe" }, undefined],
  [{ GIT_SSH_COMMAND: "tunnel", GIT_SSH_VARIANT: "simple" }, undefined],
  [{ GIT_SSH_COMMAND: "sshpass -e ssh" }, undefined],
] as const)("with %o, ssh is run as %s", ([env, command]) => {
  expect(batchSshCommand(env, [])).toBe(command);
});
