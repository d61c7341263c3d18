import { describe, expect, it } from "vitest";
import { chromium, machine, shareChromium } from "../browser/support.js";
import { checkPageCase, pageCases, reading, sending, site } from "./stand-ins.js";

async function read(page) {
  const server = await site({ "/": page });
  return (await reading({ GAIA_ALLOW_HOSTS: server.url, ...machine })).call({ url: server.url });
}

describe.skipIf(!chromium)("in Chromium", () => {
  shareChromium();

  it.each(pageCases.filter(({ needs }) => needs))("reads $file", (page) =>
    checkPageCase({ ...page, must: ["1907"] }, machine),
  );

  it("reads what a page's scripts write", async () => {
    const page = '<div id="root"></div><script>root.innerHTML = "<h1>Berths: " + 6 * 7 + "</h1>"</script>';
    expect(await read(page)).toContain("# Berths: 42");
  });

  it("passes a wall in an unknown language that only wants a cookie set", async () => {
    const wall = `<p>${"Odota hetki, tarkistamme selaintasi. ".repeat(8)}</p><script>document.cookie="ok=1";location.reload()</script>`;
    const page = (request, response) =>
      sending(200, request.headers.cookie ? "<p>Fees: 12</p>" : wall)(request, response);
    expect(await read(page)).toMatch(/^\[Saved as .*\]\nFees: 12$/);
  });
});
