import { it } from "vitest";
import { checkPageCase, pageCases } from "./stand-ins.js";

const noBrowser = { GAIA_CHROMIUM: "off" };

it.each(pageCases.filter(({ needs }) => !needs))("reads $file", (page) => checkPageCase(page, noBrowser));

it.each(pageCases.filter(({ needs }) => needs))("flags $file where there is no browser", (page) =>
  checkPageCase({ ...page, must: ["may need scripts"] }, noBrowser),
);
