import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, GaiaError, messageOf } from "../contract/errors.js";

export interface Listening {
  /** Without a trailing slash. */
  url: string;
  port: number;
  server: Server;
  /** Stops listening and drops open connections. */
  close(): Promise<void>;
}

/** Serves HTTP, by default on a free loopback port. */
export async function listen(handler: RequestListener, port = 0, host = "127.0.0.1"): Promise<Listening> {
  // Idle connections outlast a client's own, so that the client never sends on one that is just being closed.
  const server = createServer({ keepAliveTimeout: 75_000 }, handler);
  await new Promise<void>((resolve, reject) => {
    server.once("error", (error) => {
      const cause = codeOf(error) === "EADDRINUSE" ? "it is in use. Choose another with --port." : messageOf(error);
      reject(new GaiaError(`Cannot listen on port ${port} of ${host}: ${cause}`));
    });
    server.listen(port, host, resolve);
  });
  const bound = (server.address() as AddressInfo).port;
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return {
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${bound}`,
    port: bound,
    server,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
