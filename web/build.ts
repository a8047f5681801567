// Bundles the console into static/assets, which is committed so that building the server needs only Go.
// With --check, it writes nothing and fails if those files are out of date.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.tsx"], outdir: "static/assets", bundle: true, minify: true, format: "esm", target: "es2023", lineLimit: 200,
  banner: { js: "// Generated from web/src by `make generate`. See licenses.txt for the libraries in it." },
  write: false, metafile: true,
});

const licenseIn = (folder: string): string => readFileSync(`${folder}/${readdirSync(folder).find((name) => name.startsWith("LICENSE")) ?? ""}`, "utf8");
const libraries = new Set(Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const licenses = [...libraries].toSorted().map((folder) => `${folder.replace(/^.*node_modules\//, "")}\n\n${licenseIn(folder)}`);

for (const { path, text } of [...outputFiles, { path: "static/assets/licenses.txt", text: licenses.join("\n\n") }]) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) throw new Error(`${relative("..", path)} is out of date. Run \`make generate\`.`);
}
