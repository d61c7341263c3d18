import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkBrowser } from "../../../../src/purple/tools/browser/check.js";
import { pageRenderer } from "../../../../src/purple/tools/browser/render.js";
import { browser } from "../../../../src/purple/tools/browser/tool.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo } from "../../../support/tools.js";
import { machine, recorder } from "./support.js";

describe("without a usable Chromium", () => {
  it("the tool is off, the renderer is absent and the check says what to do", async () => {
    const env = { GAIA_CHROMIUM: join(tempFolder(), "nothing") };
    expect(await browser({ settings: purpleOf(env), model: modelInfo })).toEqual({
      off: expect.stringContaining("not a program"),
    });
    expect(pageRenderer(purpleOf(env))).toBeUndefined();
    expect(pageRenderer(purpleOf({ ...machine, GAIA_CHROMIUM: "off" }))).toBeUndefined();
    expect(await checkBrowser(purpleOf(env))).toMatchObject([
      { state: "warn", remedy: expect.stringContaining("path") },
    ]);
  });

  it.skipIf(process.platform === "win32")("the check reports why the program did not start", async () => {
    const { program } = recorder('echo "error while loading shared libraries: libnss3.so" >&2; exit 127');
    const checks = await checkBrowser(purpleOf({ ...machine, GAIA_CHROMIUM: program }));
    expect(checks).toMatchObject([{ state: "warn", detail: expect.stringContaining("did not start") }]);
  });
});
