// A day's work as each release left it on disk. Each fixture's `day.sh` made its archive once, and it is never made anew.
//
// Both hold the clone `shop` with its store and vault, its linked worktrees `shop-*`, `remote.git` and `export.json`,
// written under /srv on 2027-01-04 by tester@example.com. The words in brackets are keys of `ids`.
//
// Both:
//   main      a note that was synced, forgotten and synced again [forgotten]; the ref's history has its word "quince"
//   docs      in shop-docs: a note [guide] and a closing record [closing]
//   search    a teammate's note [teammate]
//   invoices  a note that the user's other machine synced [laptop]
//   csv       in shop: an active task, an unpushed commit, and two notes [csvFirst, csvSecond] by claude:csv-chat
//
// Release 1 has no threads or snapshots, and keeps its hooks' state in agents/sessions. Further:
//   docs      a second note with another Objective [index], which the same `done` ended
//   csv       codex:tax-chat then edited src/tax.js and wrote no note
//   logo      a note from when the branch was called `work` [renamed]
//   work      a note [earlier] of a branch that was deleted, and whose name is in use again
//
// Release 2 has snapshots of notes and turns, and the remote has the code of invoices, cloud and csv. Further:
//   csv       lasting items; an executable export.sh, a link `latest` and a deleted src/legacy.js. After its second note
//             a person wrote a second thread [readme], csv-chat edited on until a limit, and the person continued that.
//   cloud     in shop-cloud: a teammate's committed note [committed], which a person continued and followed with a note
//             [afterCommitted]; codex:mailer-heir continued that thread and wrote src/mailer.js
//   coupons   in shop-coupons: a teammate's synced note that a person took over [takenOver]
//   tax       in shop-tax: claude:tax-chat, with two turns, a plan, a to-do list, a summary and no note
//   cart      in shop-cart: claude:cart-chat met a limit with no note; codex:cart-heir continued it and edited on
import * as fs from "node:fs";
import { PROJECT, type Repo, type Sandbox } from "../support/sandbox";

export interface Thawed {
  shop: Repo;
  remote: Repo;
  ids: Record<string, string>;
}

/** Unpacks a release's day as if /srv had moved to the sandbox, and sets the sandbox's clock to that afternoon. */
export function thaw(sandbox: Sandbox, release: 1 | 2): Thawed {
  const fixture = `${PROJECT}/test/fixtures/release-${release}`;
  const top = sandbox.at(".");
  const { status, stderr } = top.exec(["tar", "--no-same-owner", "-xpzf", `${fixture}/srv.tar.gz`]);
  if (status !== 0) throw new Error(stderr);

  // Only git's own pointers are mended. What Majordomus stored stays as it is, byte for byte.
  const linked = top
    .list("shop/.git/worktrees")
    .flatMap((name) => [`${name}/.git`, `shop/.git/worktrees/${name}/gitdir`]);
  for (const file of ["shop/.git/config", ...linked]) {
    top.write({ [file]: top.read(file).replaceAll("/srv/", `${sandbox.dir}/`) });
  }
  sandbox.env.MAJORDOMUS_NOW = "2027-01-04T15:00:00Z";
  return {
    shop: sandbox.at("shop"),
    remote: sandbox.at("remote.git"),
    ids: JSON.parse(fs.readFileSync(`${fixture}/ids.json`, "utf8")),
  };
}
