/** Exact where a decimal would round to its precision. */
import { floorModulo } from "./operators.js";
import { checked, checkItems } from "./values.js";

function natural(n: bigint): bigint {
  if (n < 0n) throw new Error("Expected a whole number of at least 0.");
  return n;
}

export function permutations(n: bigint, k: bigint): bigint {
  if (natural(k) > natural(n)) return 0n;
  let result = 1n;
  for (let step = 0n; step < k; step++) result = checked(result * (n - step));
  return result;
}

export function combinations(n: bigint, k: bigint): bigint {
  if (natural(k) > natural(n)) return 0n;
  let result = 1n;
  for (let step = 1n; step <= k && step <= n - k; step++) result = checked((result * (n - step + 1n)) / step);
  return result;
}

export function gcd(first: bigint, second: bigint): bigint {
  let [a, b] = [first, second];
  while (b !== 0n) [a, b] = [b, a % b];
  return a < 0n ? -a : a;
}

export function lcm(a: bigint, b: bigint): bigint {
  if (a === 0n || b === 0n) return 0n;
  const result = checked((a / gcd(a, b)) * b);
  return result < 0n ? -result : result;
}

/** Newton's method, from above. */
export function isqrt(n: bigint): bigint {
  if (natural(n) < 2n) return n;
  let root = 1n << BigInt(2 * n.toString(16).length);
  for (let next = (root + n / root) / 2n; next < root; next = (root + n / root) / 2n) root = next;
  return root;
}

export function modularPower(base: bigint, exponent: bigint, modulus: bigint): bigint {
  let result = 1n;
  for (const bit of natural(exponent).toString(2)) {
    result = floorModulo(result * result * (bit === "1" ? base : 1n), modulus);
  }
  return result;
}

export function range(start: bigint, stop: bigint, step: bigint): bigint[] {
  if (step === 0n) throw new Error("The step of a range must not be 0.");
  const length = Math.max(Number((stop - start + step - (step > 0n ? 1n : -1n)) / step), 0);
  checkItems(length);
  return Array.from({ length }, (_, at) => start + BigInt(at) * step);
}
