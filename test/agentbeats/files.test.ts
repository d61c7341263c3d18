import { execFileSync } from "node:child_process";
import JSON5 from "json5";
import { parse as parseToml } from "smol-toml";
import { describe, expect, it } from "vitest";
import { parse as parseYaml } from "yaml";
import { parseEvalConfig, parseEvalRequest } from "../../src/core/contract/request.js";
import { packagePath } from "../../src/core/process/package.js";
import { rows } from "../../src/core/settings/table/index.js";
import { readScenario } from "../../src/launch/scenario/file.js";
import { requestOf } from "../../src/launch/scenario/settings.js";
import { green, purple } from "../support/agents.js";
import { dataset } from "../support/dataset.js";
import { images, lastOf, stagesOf } from "./dockerfile.js";
import { projectFile } from "./support.js";

const manifestOf = (colour) => JSON5.parse(projectFile(`.scenario/${colour}-manifest.json5`));
const { services } = parseYaml(projectFile("docker-compose.yml"), { merge: true });
const isRead = (name) => rows.some(([, { variable }]) => variable === name);

describe.each(images)("the $agent's files", ({ agent, colour }) => {
  const [build, final] = stagesOf(agent);

  it("copy only what .dockerignore lets into a build, and end as a user who is not root", () => {
    const allowed = projectFile(".dockerignore").split("\n");
    const copies = [...build, ...final].filter(([word, rest]) => word === "COPY" && !rest.startsWith("--from"));
    for (const path of copies.flatMap(([, rest]) => rest.split(" ").slice(0, -1)))
      expect(allowed).toContain(`!${path}`);
    expect(lastOf(final, "USER")).toBe("node");
  });

  it("start the same command in the manifest as in the image, on the port that the manifest provides", () => {
    const { program, provides } = manifestOf(colour);
    const command = ["ENTRYPOINT", "CMD"].flatMap((word) => JSON.parse(lastOf(final, word))).join(" ");
    expect(program.entrypoint).toBe(`${command} --card-url http://127.0.0.1:9009`);
    expect(program.network.endpoints).toEqual([{ name: provides.a2a.endpoint, port: 9009 }]);
    expect(program.image).toContain(`/gaia-${agent}:`);
  });

  it("pass each field of the manifest to a setting that exists, and mark the keys secret", () => {
    const { config_schema, program } = manifestOf(colour);
    for (const [field, { secret = false }] of Object.entries(config_schema.properties)) {
      const [name] = Object.entries(program.env).find(([, entry]) => (entry.value ?? entry) === `\${config.${field}}`);
      expect([name, isRead(name), secret]).toEqual([name, true, /_(KEY|TOKEN|HEADERS)$/.test(name)]);
    }
  });

  it("serve the card that the card file holds", async () => {
    const { url } = await (colour === "green" ? green(dataset(1)) : purple(() => ""));
    const card = await (await fetch(`${url}/.well-known/agent-card.json`)).json();
    const file = JSON.parse(JSON.stringify(parseToml(projectFile(`.scenario/${colour}_agent_card.toml`))));
    expect(card).toMatchObject({ ...file, url: `${url}/` });
  });
});

describe("the platform's files", () => {
  it("build both images from one first stage", () => {
    expect(stagesOf("evaluator")[0]).toEqual(stagesOf("executor")[0]);
  });

  it("pass Compose's services only settings that exist", () => {
    const names = ["green", "purple", "worker", "scenario"].flatMap((name) => Object.keys(services[name].environment));
    expect(names.filter((name) => !isRead(name))).toEqual([]);
  });

  it("pass Compose's services every setting of .env.example, but for paths, the host's programs and stand-ins", () => {
    const passed = Object.values(services).flatMap(({ environment = {} }) => Object.keys(environment));
    const interpolated = projectFile("docker-compose.yml").match(/(?<=\$\{)\w+/g);
    const staysOnHost =
      /^HF_|_DIR$|^GAIA_(MODEL_|EMBEDDING_|\w+_URL$)|^GAIA_(CHROMIUM|CONFIG|ENV_FILE|(SHARED_)?MEMORY|PYTHON|SITE_PORT|SYSTEM_PROMPT|WEB_CACHE|WEB_REPLAY)$/;
    const names = projectFile(".env.example").match(/(?<=^#? ?)[A-Z_]+(?==)/gm);
    expect(names.filter((name) => ![...passed, ...interpolated].includes(name) && !staysOnHost.test(name))).toEqual([]);
  });

  it.each(["scenario.toml", ".scenario/scenario.toml", ".scenario/compose.toml"])(
    "make a good request of %s",
    (path) => {
      const scenario = readScenario(packagePath(path));
      expect(scenario.ignored).toEqual([]);
      expect(parseEvalRequest(requestOf(scenario))).toMatchObject({ config: { level: 1 }, ignored: [] });
    },
  );

  it("ask by default for a run that the overall board ranks", () => {
    const { gateway } = JSON5.parse(projectFile(".scenario/scenario.json5")).components;
    const { assessment_config } = manifestOf("green").metadata;
    expect(gateway.config.assessment_config).toEqual(assessment_config);
    const ranked = { level: null, split: "validation", task_ids: null, repeat: 1, scorer: "official" };
    expect(parseEvalConfig(assessment_config)).toMatchObject({ config: ranked, ignored: [] });
  });

  it("hold the queries that leaderboard.sql makes", () => {
    const made = execFileSync(process.execPath, [packagePath(".scenario/make-queries.js"), "--stdout"]);
    expect(JSON.parse(projectFile(".scenario/leaderboard_queries.json"))).toEqual(JSON.parse(made));
  });
});
