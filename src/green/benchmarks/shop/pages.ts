import { sum, sumBy } from "es-toolkit";
import escapeHtml from "escape-html";
import { type CartRow, cartRows, maxQuantity, type Product, type Visit } from "./cart.js";

/** What every page is drawn from. `base` is the path that the visit's pages live under. */
export interface View {
  visit: Visit;
  base: string;
  notice?: string;
}

/** Markup. Anything else that is put into `html` is escaped. */
class Html {
  constructor(readonly source: string) {}
}

type Piece = Html | string | number | null | undefined | Piece[];

function html(strings: TemplateStringsArray, ...pieces: Piece[]): Html {
  const draw = (piece: Piece): string => {
    if (Array.isArray(piece)) return piece.map(draw).join("");
    return piece instanceof Html ? piece.source : escapeHtml(String(piece ?? ""));
  };
  return new Html(strings.map((string, at) => string + draw(pieces[at])).join(""));
}

export function homePage(view: View, category: string | undefined): string {
  const { products } = view.visit;
  const categories = [...new Set(products.flatMap((product) => product.category ?? []))];
  const tab = (name: string, query: string, current: boolean): Html =>
    html`<a href="${view.base}/${query}" class="${current ? "current" : ""}">${name}</a>`;
  const tabs = categories.map((name) => tab(name, `?${new URLSearchParams({ category: name })}`, name === category));
  const shown = products.filter((product) => category === undefined || product.category === category);
  const body = html`<div class="intro"><h1>${category ?? "All products"}</h1>
<nav class="tabs">${tab("All", "", category === undefined)}${tabs}</nav></div>
<div class="grid">${shown.map((product) => card(view, product, category))}</div>`;
  return frame(view, category ?? "All products", body);
}

function card(view: View, product: Product, category: string | undefined): Html {
  return html`<article class="card">${picture(view, product)}
<a class="name" href="${productPath(view, product)}">${product.name}</a>${summary(product)}
<form method="post" action="${view.base}/cart/add">${idField(product)}
<input type="hidden" name="category" value="${category}">
<button aria-label="Add ${product.name} to cart">Add to cart</button></form></article>`;
}

export function productPage(view: View, product: Product): string {
  const body = html`<div class="detail">${picture(view, product)}<div><h1>${product.name}</h1>${summary(product)}
<p class="description">${product.description}</p><p class="quiet">Product number ${product.id}</p>
<form method="post" action="${view.base}/cart/add" class="inline">${idField(product)}
<input type="hidden" name="next" value="cart">${quantityField(product, 1, 1)}
<button aria-label="Add ${product.name} to cart">Add to cart</button></form></div></div>`;
  return frame(view, product.name, body);
}

export function cartPage(view: View): string {
  const rows = cartRows(view.visit.cart, view.visit.products);
  const total = sumBy(rows, (row) => row.quantity * row.product.price);
  const content = rows.length
    ? html`${rows.map((row) => cartLine(view, row))}<p class="total">Total: ${money(total)}</p>`
    : html`<p class="empty">Your cart is empty.</p>`;
  return frame(view, "Your cart", html`<h1>Your cart</h1><div class="cart">${content}</div>`);
}

function cartLine(view: View, { product, quantity }: CartRow): Html {
  return html`<article class="line">${picture(view, product)}
<div class="what"><a class="name" href="${productPath(view, product)}">${product.name}</a>
<p class="quiet">${quantity} × ${money(product.price)} = ${money(quantity * product.price)}</p></div>
<form method="post" action="${view.base}/cart/update" class="inline">${idField(product)}
${quantityField(product, quantity, 0)}
<button class="plain" aria-label="Update quantity of ${product.name}">Update</button></form>
<form method="post" action="${view.base}/cart/remove">${idField(product)}
<button class="plain" aria-label="Remove ${product.name}">Remove</button></form></article>`;
}

export function errorPage(view: View, message: string): string {
  return frame(view, "Sorry", html`<h1>Sorry</h1><p class="empty" role="alert">${message}</p>`);
}

function frame({ visit, base, notice }: View, title: string, body: Html): string {
  const count = sum([...visit.cart.values()]);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} | Larkspur Market</title><link rel="stylesheet" href="${base}/shop.css">
<link rel="icon" href="${base}/placeholder.svg"></head>
<body><header><span class="brand" aria-hidden="true">Larkspur Market</span>
<a href="${base}/">Products</a><a class="basket" href="${base}/cart">Cart (${count})</a></header>
<main>${notice ? html`<p class="notice" role="status">${notice}</p>` : null}${body}</main>
<footer aria-hidden="true">Larkspur Market is a mock shop. Nothing is sold or shipped.</footer></body></html>`.source;
}

/** One run of text, so that it is one line of an accessibility tree. */
function summary({ price, rating, category }: Product): Html {
  const notes = [rating === null ? null : `rated ${rating} of 5`, category].filter(Boolean).join(" · ");
  const stars =
    rating === null ? null : html`<span class="stars s${Math.round(rating * 2)}" aria-hidden="true"></span>`;
  return html`<p class="summary"><b>${money(price)}</b> ${stars}<span class="quiet">${notes}</span></p>`;
}

function picture(view: View, product: Product): Html {
  return html`<img src="${productPath(view, product)}/image" alt="">`;
}

function idField(product: Product): Html {
  return html`<input type="hidden" name="productId" value="${product.id}">`;
}

function quantityField(product: Product, value: number, min: number): Html {
  return html`<input type="number" name="quantity" value="${value}" min="${min}" max="${maxQuantity}" required
aria-label="Quantity of ${product.name}">`;
}

function productPath({ base }: View, product: Product): string {
  return `${base}/product/${encodeURIComponent(String(product.id).toWellFormed())}`;
}

function money(amount: number): string {
  return amount.toLocaleString("en-US", { style: "currency", currency: "USD" });
}
