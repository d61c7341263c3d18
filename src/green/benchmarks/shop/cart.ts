export interface Product {
  id: number | string;
  name: string;
  price: number;
  image: string | null;
  category: string | null;
  rating: number | null;
  description: string | null;
}

/** A product's id, as text, to a quantity of at least one. */
export type Cart = Map<string, number>;

export interface CartRow {
  product: Product;
  quantity: number;
}

export const maxQuantity = 999;

/** In the catalogue's order. */
export function cartRows(cart: Cart, products: readonly Product[]): CartRow[] {
  return products.flatMap((product) => {
    const quantity = cart.get(String(product.id));
    return quantity ? [{ product, quantity }] : [];
  });
}

/**
 * Equal for equal carts and no others, also under GAIA's scorer, which splits at commas and semicolons and may drop
 * case, spaces and punctuation. Names and ids can differ in those alone, so each row ends in its catalogue position.
 */
export function cartText(cart: Cart, products: readonly Product[]): string {
  const rows = cartRows(cart, products).map(({ product, quantity }) => {
    const name = product.name.replace(/[,;\s]+/g, " ").trim();
    return `${quantity} x ${name} (item ${products.indexOf(product) + 1})`;
  });
  return rows.join(", ") || "empty cart";
}

/** The instruction for a task that has none. */
export function describeGoal(goal: Cart, products: readonly Product[]): string {
  const wanted = cartRows(goal, products).map(({ product, quantity }) => {
    const hasTwin = products.some((other) => other !== product && other.name === product.name);
    return `${quantity} of "${product.name}"${hasTwin ? ` (product number ${product.id})` : ""}`;
  });
  return wanted.length ? `Put ${new Intl.ListFormat("en").format(wanted)} in the cart.` : "Empty the cart.";
}
