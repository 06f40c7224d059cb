// Each folder of src/ and the folders that it may import: see docs/architecture.md.
const formats = ["note", "record", "policy", "task", "secrets"];
const layers = {
  base: [],
  ...Object.fromEntries([...formats, "system", "activity"].map((folder) => [folder, ["base"]])),
  git: ["base", "system"],
  threads: ["base", "record", "note"],
  store: ["base", ...formats, "activity", "system", "git"],
  drift: ["base", "record", "git"],
  briefing: ["base", ...formats, "threads", "drift", "activity"],
  transfer: ["base", ...formats, "system", "git", "store"],
  hosts: ["base", "system", "activity"],
};
layers.ops = Object.keys(layers);
for (const wayIn of ["hooks", "mcp", "board"]) layers[wayIn] = ["base", "hosts", "ops"];
layers.cli = ["base", "hosts", "ops", "hooks", "mcp", "board"];

const only = (name, from, allowed) => ({
  name,
  severity: "error",
  from: { path: from },
  to: { path: "^src/", pathNot: `^src/(${allowed.join("|")})/` },
});

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([folder, allowed]) =>
      only(`layer-${folder}`, `^src/${folder}/`, [folder, ...allowed]),
    ),
    only("layer-library", "^src/index\\.ts$", ["base", "ops"]),
    {
      name: "no-folder-without-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: `^src/(${Object.keys(layers).join("|")})/` },
    },
    {
      name: "rules-do-no-io",
      severity: "error",
      from: { path: `^src/(${formats.join("|")}|activity|threads|briefing)/` },
      to: { path: "^(node:)?(fs|net|child_process)" },
    },
    {
      name: "one-file-starts-programs",
      severity: "error",
      from: { pathNot: "^src/system/programs\\.ts$" },
      to: { path: "^(node:)?child_process$|/cross-spawn/", dependencyTypesNot: ["type-only"] },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
