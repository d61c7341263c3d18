import { realpath, stat } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import express, { type Express, type NextFunction, type Request, type Response, Router } from "express";
import { messageOf } from "../../../core/contract/errors.js";
import { packagePath } from "../../../core/process/package.js";
import { type CartAction, cartRows, changeCart, findProduct, type Product, refusal, type Visit } from "./cart.js";
import { cartPage, errorPage, homePage, productPage, type View } from "./pages.js";

const actions: CartAction[] = ["add", "update", "remove"];
const placeholder = packagePath("assets/shop/placeholder.svg");
/** A package can be installed below a folder such as `.nvm`, which Express would otherwise refuse to read from. */
const anyFolder = { dotfiles: "allow" } as const;

/** Many visits, each below `/<its key>`. Nothing lists the keys, and no cookie carries one. */
export function sharedShop(visits: ReadonlyMap<string, Router>): Express {
  const noShop = (_request: Request, response: Response): unknown =>
    response.status(404).type("text").send("There is no shop here. Open the whole address that the task gives.");
  return shopApp()
    .use("/:key", (request, response, next) =>
      (visits.get(String(request.params.key)) ?? noShop)(request, response, next),
    )
    .use(noShop)
    .use((_error: unknown, request: Request, response: Response, _next: NextFunction) => noShop(request, response));
}

export function shopApp(): Express {
  return express()
    .disable("x-powered-by")
    .disable("etag")
    .use((_request, response, next) => {
      response.set({
        "content-security-policy": "default-src 'self'; script-src 'none'; form-action 'self'",
        "x-content-type-options": "nosniff",
        "referrer-policy": "same-origin",
        "cache-control": "no-store",
      });
      next();
    });
}

export function shopRoutes(visit: Visit): Router {
  const view = (request: Request): View => {
    const { notice } = visit;
    visit.notice = undefined;
    // The page that a form leads to belongs to the form's own step.
    if (notice === undefined) visit.steps++;
    return { visit, base: request.baseUrl, notice };
  };
  const known = (category: unknown): string | undefined =>
    visit.products.find((product) => product.category === category)?.category ?? undefined;
  const cart = (): object[] =>
    cartRows(visit.cart, visit.products).map(({ product, quantity }) => ({ ...product, quantity }));
  const routes = Router()
    .use((request, response, next) => {
      response.once("finish", () => visit.log(`${request.method} ${request.originalUrl} ${response.statusCode}`));
      const foreign = request.method === "POST" && /site$/.test(request.get("sec-fetch-site") ?? "");
      next(foreign ? refusal(403, "Another site may not change this cart.") : undefined);
    })
    .get("/", (request, response) => response.send(homePage(view(request), known(request.query.category))))
    .get("/cart", (request, response) => response.send(cartPage(view(request))))
    .get("/product/:id", (request, response) => {
      const product = findProduct(visit, request.params.id);
      response.send(productPage(view(request), product));
    })
    .get("/product/:id/image", async (request, response) => {
      response.sendFile(await imageOf(findProduct(visit, request.params.id), visit.folder), anyFolder);
    })
    .get("/shop.css", (_request, response) => response.sendFile(packagePath("assets/shop/shop.css"), anyFolder))
    .get("/placeholder.svg", (_request, response) => response.sendFile(placeholder, anyFolder))
    .get("/api/products", (_request, response) => response.json(visit.products))
    .get("/api/cart", (_request, response) => response.json(cart()));
  for (const action of actions) {
    routes.post(`/cart/${action}`, express.urlencoded(), (request, response) => {
      const form: Record<string, unknown> = request.body ?? {};
      visit.notice = changeCart(visit, action, form);
      const category = known(form.category);
      const list = category ? `/?${new URLSearchParams({ category })}` : "/";
      response.redirect(303, request.baseUrl + (action === "add" && form.next !== "cart" ? list : "/cart"));
    });
    // `curl -d` labels JSON as a form, so the label is ignored.
    routes.post(`/api/cart/${action}`, express.json({ type: () => true }), (request, response) => {
      const message = changeCart(visit, action, request.body ?? {});
      response.json({ success: true, message, cart: cart() });
    });
  }
  return routes
    .use((_request, _response, next) => next(refusal(404, "There is no such page.")))
    .use((error: unknown, request: Request, response: Response, _next: NextFunction) => {
      const { status = 500 } = error as { status?: number };
      const message = status < 500 ? messageOf(error) : "The shop failed.";
      if (request.path.startsWith("/api/")) response.status(status).json({ success: false, message });
      else response.status(status).send(errorPage({ visit, base: request.baseUrl }, message));
    });
}

/** Only an image inside the task's folder is ever served: the file with the goal lies in the same place. */
async function imageOf(product: Product, folder: string): Promise<string> {
  const given = product.image?.replaceAll("\\", "/");
  const inside = join(await realpath(folder).catch(() => folder), sep);
  for (const candidate of given ? [given, basename(given)] : []) {
    const path = await realpath(join(folder, candidate)).catch(() => "");
    const isImage = path.startsWith(inside) && /\.(png|jpe?g|gif|webp|avif|svg)$/i.test(path);
    if (isImage && (await stat(path)).isFile()) return path;
  }
  return placeholder;
}
