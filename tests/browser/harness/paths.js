// Where the site, the fixtures and the programs are.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../../..", import.meta.url));

/** The built site: `$SITE`, or `dist/`. */
export const siteFolder = process.env.SITE ?? join(repository, "dist");

/** The CLI: `$UNWINDX`, or the debug build. */
export const unwindxPath = process.env.UNWINDX ?? join(repository, "target/debug/unwindx");

/** A file under `tests/fixtures`, which must exist. @param {string} name */
export function fixture(name) {
  const path = join(repository, "tests/fixtures", name);
  if (!existsSync(path)) throw new Error(`no fixture at ${path}`);
  return path;
}

/** This machine's own C library. */
export function libc() {
  return execFileSync("cc", ["-print-file-name=libc.so.6"], { encoding: "utf8" }).trim();
}

/** Runs the CLI, requires status 0, and returns what it printed. @param {string[]} args */
export function unwindx(...args) {
  return execFileSync(unwindxPath, args, { encoding: "utf8", maxBuffer: 1 << 28 });
}

/**
 * The program that `variable` names, or else the first of `names` on PATH.
 * @param {string} variable
 * @param {string[]} names
 */
export function findProgram(variable, names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env[variable] ?? paths.find(existsSync);
  if (!found) throw new Error(`install ${names[0]}, or set ${variable} to its path`);
  return found;
}
