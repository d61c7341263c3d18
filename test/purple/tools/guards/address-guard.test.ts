import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { proxyFor } from "../../../../src/core/net/http.js";
import { webSettings } from "../../../../src/core/settings/web.js";
import {
  checkBeforeProxy,
  checkedAddress,
  isPublicAddress,
  urlRefusal,
} from "../../../../src/purple/tools/guards/address-guard.js";
import { purpleOf } from "../../../support/settings.js";

// Nothing in this file opens a socket or asks a real resolver.
const allowing = (hosts) => webSettings(purpleOf({ GAIA_ALLOW_HOSTS: hosts })).allowHosts;
const resolvingTo =
  (...addresses) =>
  async () =>
    addresses;

describe("the verdict on a URL", () => {
  it.each(
    `127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200
    224.0.0.1 255.255.255.255 [::1] [::] [fe80::1] [fd00:ec2::254] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::7f00:1]
    [64:ff9b::a00:1] [2002:7f00:1::] localhost LOCALHOST. app.localhost metadata.google.internal printer.local intranet
    example.org@127.0.0.1 ①②⑦.0.0.1`.split(/\s+/),
  )("refuses %s", (host) => {
    expect(urlRefusal(`http://${host}/`, [])).toMatch(/private or local.*GAIA_ALLOW_HOSTS/);
  });

  it.each(["example.org", "example.org.", "8.8.8.8", "172.32.0.1", "[2606:4700::1111]", "[64:ff9b::808:808]"])(
    "passes %s",
    (host) => expect(urlRefusal(`https://${host}/`, [])).toBeUndefined(),
  );

  it.each(["file:///etc/hostname", "ftp://example.org/", "data:text/html,hi", "view-source:https://example.org"])(
    "refuses the scheme of %s",
    (url) => expect(urlRefusal(url, allowing("example.org"))).toMatch(/Only http and https/),
  );

  it("allows an origin on its own port only, and a bare host on every port", () => {
    const allowed = allowing("http://127.0.0.1:5001/, Wiki.Internal ,[::1]:80 https://10.0.0.2");
    const passes = (url) => urlRefusal(url, allowed) === undefined;
    const yes = ["http://127.0.0.1:5001/a", "http://wiki.internal:9/", "http://[::1]/", "https://10.0.0.2/"];
    const no = ["http://127.0.0.1:5002/", "http://a.wiki.internal/", "http://[::1]:81/", "http://10.0.0.2/"];
    expect([...yes, ...no].filter(passes)).toEqual(yes);
  });

  it("judges an IPv4 address the same in every spelling", () => {
    const same = (address) => {
      const number = address.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);
      const hosts = [address, number, `0x${number.toString(16)}`, `[::ffff:${address}]`, `[64:ff9b::${address}]`];
      return hosts.every((host) => (urlRefusal(`http://${host}/`, []) === undefined) === isPublicAddress(address));
    };
    fc.assert(fc.property(fc.ipV4(), same), { seed: 6, numRuns: 300 });
  });
});

describe("the address to connect to", () => {
  it("refuses a public name that resolves to a private address", async () => {
    await expect(checkedAddress("a.example", 80, [], resolvingTo("10.0.0.7", "::1"))).rejects.toThrow(/private/);
  });

  it("is a public one of the name's addresses, IPv4 first", async () => {
    const resolve = resolvingTo("127.0.0.1", "2606:4700::1111", "8.8.8.8");
    expect(await checkedAddress("a.example", 80, [], resolve)).toBe("8.8.8.8");
  });

  it("may be private when the user allowed the name", async () => {
    expect(await checkedAddress("wiki", 80, allowing("wiki"), resolvingTo("10.0.0.7"))).toBe("10.0.0.7");
  });

  it("is left to a proxy when this machine cannot resolve the name, but not when it is private", async () => {
    const noDns = () => Promise.reject(new Error("ENOTFOUND"));
    await expect(checkBeforeProxy("a.example", 443, [], noDns)).resolves.toBeUndefined();
    await expect(checkBeforeProxy("a.example", 443, [], resolvingTo("10.0.0.7"))).rejects.toThrow(/private/);
  });
});

it("uses the proxy except for loopback and what NO_PROXY names", () => {
  const { proxy } = webSettings(
    purpleOf({ https_proxy: "proxy.example:3128", NO_PROXY: ".corp.example, b.example:8443" }),
  );
  const via = (url) => proxyFor(new URL(url), proxy);
  for (const url of ["https://a.example", "https://b.example", "https://notcorp.example"]) {
    expect(via(url)).toBe("http://proxy.example:3128");
  }
  for (const url of ["https://x.corp.example", "https://b.example:8443", "https://[::1]", "http://a.example"]) {
    expect(via(url)).toBeUndefined();
  }
});
