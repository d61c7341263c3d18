import { loadImage } from "@napi-rs/canvas";
import { describe, expect, it } from "vitest";
import { file, redirect, sending, site, useLoopbackNames } from "../web/stand-ins.js";
import { available, fullPython, startTools } from "./support.js";

useLoopbackNames();

const backends = Object.keys(available).filter((name) => available[name]);

describe.skipIf(!fullPython).each(backends)("Python's libraries under %s", (GAIA_SANDBOX) => {
  const start = (env, options) => startTools({ GAIA_PYTHON: fullPython, GAIA_SANDBOX, ...env }, options);

  it("requests and pandas read the web", async () => {
    const server = await site({
      "/login": sending(302, "", { location: "/me", "set-cookie": ["id=7", "lang=da"] }),
      "/me": ({ headers }) => ({ cookie: headers.cookie }),
      "/echo": ({ json, query }) => ({ json, query }),
      "/old.csv": redirect("/depths.csv"),
      "/depths.csv": file("text/csv", "port,depth\nVarnholm,12\nOrrin,30\n"),
      "/table": "<table><tr><th>n</th></tr><tr><td>4</td></tr><tr><td>5</td></tr></table>",
    });
    const { run, notes } = await start({ GAIA_ALLOW_HOSTS: server.url });
    await run(`import pandas, requests\nbase = "${server.url}"\nsession = requests.Session()`);
    expect(await run("session.get(base + '/login', timeout=5).json()")).toBe("{'cookie': 'id=7; lang=da'}");
    expect(await run("session.post(base + '/echo', json=[1], params={'q': 'å b'}).json()")).toBe(
      "{'json': [1], 'query': {'q': 'å b'}}",
    );
    expect(await run("requests.head(base + '/table').ok, requests.get(base + '/no').status_code")).toBe("(True, 404)");
    expect(await run("b''.join(requests.get(base + '/table', stream=True).iter_content(4))[:7]")).toBe("b'<table>'");
    expect(await run("int(pandas.read_csv(base + '/old.csv').depth.sum())")).toBe("42");
    expect(await run("int(pandas.read_html(base + '/table')[0].n.sum())")).toBe("9");
    expect(await run("requests.get('https://unknown.test/a')")).toMatch(/ConnectionError: .*No such host/);
    expect(notes("info").at(-1)).toBe("Code requested GET https://unknown.test/a: No such host.");
  });

  it("figures reach the model", async () => {
    const { call } = await start({}, { vision: true });
    const run = (code) => call("python", { code });
    const plotted = await run("import matplotlib.pyplot as plt\nplt.plot([1, 3, 2]); plt.show(); print('drawn')");
    expect(plotted).toMatchObject({ text: expect.stringMatching(/^drawn\nfigure-1.png is an image/), images: [{}] });
    const last = await run("from PIL import Image\nImage.new('CMYK', (30, 20))");
    expect(await loadImage(Buffer.from(last.images[0].bytes))).toMatchObject({ width: 30, height: 20 });
    expect((await run("import pandas; pandas.Series([1, 2]).plot()")).images).toHaveLength(1);
    expect((await run("plt.show()")).images).toBeUndefined();
    const many = await run("for _ in range(10): Image.new('L', (4, 4)).show()\n1 / 0");
    expect(many).toMatchObject({
      failed: true,
      images: { length: 8 },
      text: expect.stringContaining("2 more pictures"),
    });
  });
});
