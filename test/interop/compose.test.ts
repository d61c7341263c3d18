import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { tempFolder } from "../support/files.js";
import { jsonFrom, programs, tools } from "./tools.js";

/** The services as Compose itself resolves them beside this .env. It needs no engine. */
async function servicesWith(dotenv, ...flags) {
  const cwd = tempFolder();
  copyFileSync(packagePath("docker-compose.yml"), join(cwd, "docker-compose.yml"));
  if (dotenv) writeFileSync(join(cwd, ".env"), dotenv);
  const command = [join(programs, "docker-compose"), [...flags, "config", "--format", "json"]];
  return (await jsonFrom(command, { cwd, env: { HOME: cwd } })).services;
}

const holding = (services, text) =>
  Object.keys(services).filter((name) => JSON.stringify(services[name]).includes(text));

describe.skipIf(!tools)("docker-compose.yml", () => {
  it("starts both agents with health checks, with no .env at all", async () => {
    const services = await servicesWith("");
    expect(Object.keys(services)).toEqual(["folders", "green", "purple"]);
    for (const [name, port] of Object.entries({ green: 9001, purple: 9002 })) {
      const { ports, command, healthcheck } = services[name];
      expect(ports).toMatchObject([{ published: `${port}`, target: port }]);
      expect(command.join(" ")).toBe(`--host 0.0.0.0 --port ${port}`);
      expect(healthcheck.test.at(-1)).toContain(`:${port}/`);
    }
  });

  it("gives each secret only to the services that need it, and publishes only on loopback", async () => {
    const dotenv = "HF_TOKEN=hub-secret\r\nOPENAI_API_KEY=model-secret\r\nGAIA_QUEUE_PASSWORD=queue-secret\r\n";
    const services = await servicesWith(dotenv, "--profile", "*");
    expect(holding(services, "hub-secret")).toEqual(["green"]);
    expect(holding(services, '"source":"dataset"')).toEqual(["green"]);
    expect(holding(services, "model-secret")).toEqual(["purple", "worker"]);
    expect(holding(services, "queue-secret")).toEqual(["valkey", "worker"]);
    expect([services.purple.volumes, services.worker.volumes]).toEqual([undefined, undefined]);
    const addresses = Object.values(services).flatMap(({ ports = [] }) => ports.map(({ host_ip }) => host_ip));
    expect(addresses).toEqual(Array(3).fill("127.0.0.1"));
  });

  it("takes the workflow's scripted model", async () => {
    const services = await servicesWith("", "-f", "docker-compose.yml", "-f", packagePath(".github/compose/model.yml"));
    expect(Object.keys(services.purple.depends_on)).toContain("model");
  });

  it.each([
    ["llama", ["llama"]],
    ["scenario", ["scenario"]],
    ["queue", ["valkey", "worker"]],
  ])("adds services with the profile %s", async (profile, added) => {
    const services = await servicesWith("", "--profile", profile);
    expect(Object.keys(services)).toEqual(["folders", "green", "purple", ...added].sort());
  });
});
