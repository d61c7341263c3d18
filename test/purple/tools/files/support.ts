import { readFileSync } from "node:fs";
import { which } from "../../../../src/core/process/which.js";
import { openReader } from "../../../../src/purple/tools/files/reader.js";
import { hostOf, purpleOf } from "../../../support/settings.js";
import { toolContext } from "../../../support/tools.js";

/** One object each, so that the tests of a file share their parsing processes. */
export const withPrograms = { PATH: process.env.PATH };
export const withoutPrograms = {};

const parsed = new WeakMap();
const settingsOf = (env) => parsed.get(env) ?? parsed.set(env, purpleOf(env)).get(env);

export const lacks = (program) => !which(hostOf(withPrograms), program);

export const fixture = (name) => readFileSync(new URL(`../../../fixtures/documents/${name}`, import.meta.url));

/** A reader over a task's folder. `files` is a map of names to content, or a list of fixtures. */
export async function task(files, { env = withoutPrograms, vision = false, ...options } = {}) {
  const contents = Array.isArray(files) ? Object.fromEntries(files.map((name) => [name, fixture(name)])) : files;
  const context = await toolContext({ files: contents, ...options });
  const reader = openReader(settingsOf(env), { vision });
  const read = (path, view = {}) => reader.read(path, view, context);
  return { reader, context, read, text: async (path, view) => (await read(path, view)).text };
}

export async function textOf(name, content = fixture(name), options = {}) {
  return (await task({ [name]: content }, options)).text(name);
}

export const chatReply = (content) => ({ choices: [{ message: { content } }] });

/** The fields of a multipart request, as a server's own parser reads them. */
export const formOf = (request) => new Response(request.bytes, { headers: request.headers }).formData();
