// An empty project, into which the package is installed from npm's tarball.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setting } from "./browser.mjs";

export const PROJECT = `${setting.origin}/project/`;
const folder = join(setting.served, "project");

export const read = (file) => readFileSync(join(folder, file), "utf8");
export const write = (file, text) => writeFileSync(join(folder, file), text);

function run(program, ...given) {
  const options = { cwd: folder, encoding: "utf8", shell: process.platform === "win32" };
  try {
    return execFileSync(program, given, { ...options, stdio: ["ignore", "pipe", "inherit"] });
  } catch (error) {
    assert.fail(`${error.message}\n${error.stdout}`);
  }
}

function install() {
  mkdirSync(folder);
  write("package.json", '{ "private": true, "type": "module" }');
  write("index.html", '<!doctype html><link rel="icon" href="data:,"><body>');
  const tarball = run("npm", "pack", "--silent", join(setting.served, setting.path, "package")).trim();
  run("npm", "install", "--silent", "--offline", "--no-audit", `./${tarball}`);
}

/** Checks each source against the package's types, and makes `NAME.js` of it. */
export function compile(sources) {
  if (!existsSync(folder)) install();
  const names = Object.keys(sources);
  for (const name of names) write(`${name}.ts`, sources[name]);
  const flags = ["--ignoreConfig", "--strict", "--target", "es2022", "--module", "nodenext"];
  run(join(setting.tools, "node_modules/.bin/tsc"), ...flags, ...names.map((name) => `${name}.ts`));
  // What a bundler would do, by the package's own table of exports. A worker can have no import map.
  const { exports } = JSON.parse(read("node_modules/warpweft/package.json"));
  const resolve = (_, rest) => `from "./node_modules/warpweft/${exports[`.${rest}`].default}"`;
  for (const name of names) write(`${name}.js`, read(`${name}.js`).replace(/from "warpweft(.*?)"/g, resolve));
}
