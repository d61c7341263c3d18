import { memoize } from "es-toolkit";
export const bytesPerValue = { F32: 4, F16: 2, BF16: 2 } as const;
export type WeightType = keyof typeof bytesPerValue;

export const q8Block = { values: 32, bytes: 34 } as const;

export function toFloats(bytes: ArrayBuffer, type: WeightType): Float32Array {
  if (type === "F32") return new Float32Array(bytes);
  const halves = new Uint16Array(bytes);
  const table = valueTable(type);
  const floats = new Float32Array(halves.length);
  for (let at = 0; at < halves.length; at++) floats[at] = table[halves[at] as number] as number;
  return floats;
}

const valueTable = memoize((type: "F16" | "BF16"): Float32Array => {
  const all = Uint32Array.from({ length: 1 << 16 }, (_, bits) => bits);
  return type === "F16" ? Float32Array.from(all, fromHalf) : new Float32Array(all.map((bits) => bits << 16).buffer);
});

function fromHalf(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? Number.NaN : sign * Infinity;
  return exponent === 0 ? sign * fraction * 2 ** -24 : sign * (1024 + fraction) * 2 ** (exponent - 25);
}

const powersOfTwo = Float64Array.from({ length: 31 }, (_, exponent) => 2 ** (exponent - 14));

/** The float16 nearest to a value that is not negative. Ties go to the even one, as in hardware. */
function toHalf(value: number): number {
  let exponent = 0;
  while (exponent < 30 && value >= (powersOfTwo[exponent + 1] as number)) exponent++;
  const exact = (value / (powersOfTwo[exponent] as number)) * 1024;
  const nearest = Math.round(exact);
  return Math.min(0x7c00, (exponent << 10) + (nearest - exact === 0.5 ? nearest & ~1 : nearest));
}

/** Q8_0: each block of 32 values becomes a float16 scale and 32 signed bytes. This loop is most of a conversion. */
export function quantise(values: Float32Array): Uint8Array {
  const out = new Uint8Array((values.length / q8Block.values) * q8Block.bytes);
  // Without their sign, floats order as their bits do, and integers compare without a branch.
  const bits = new Int32Array(values.buffer, values.byteOffset, values.length);
  const largest = new Float32Array(1);
  const largestBits = new Int32Array(largest.buffer);
  for (let from = 0, to = 0; from < values.length; from += 32, to += 34) {
    let most = 0;
    for (let at = 0; at < 32; at++) {
      const excess = ((bits[from + at] as number) & 0x7fffffff) - most;
      most += excess & ~(excess >> 31);
    }
    largestBits[0] = most;
    const scale = Math.fround((largest[0] as number) / 127);
    const inverse = scale === 0 ? 0 : 1 / scale;
    const half = toHalf(scale);
    out[to] = half;
    out[to + 1] = half >> 8;
    // Truncating a positive number is faster than Math.round, and a byte drops the 256.
    for (let at = 0; at < 32; at++) out[to + 2 + at] = (values[from + at] as number) * inverse + 256.5;
  }
  return out;
}

/** Transformers keeps the two halves of a head's rotary rows apart, and llama.cpp interleaves them. */
export function interleaveHeads(values: Float32Array, columns: number, headSize: number): Float32Array {
  const out = new Float32Array(values.length);
  for (let row = 0; row < values.length / columns; row++) {
    const inHead = row % headSize;
    const from = row - inHead + (inHead >> 1) + ((inHead & 1) * headSize) / 2;
    out.set(values.subarray(from * columns, (from + 1) * columns), row * columns);
  }
  return out;
}
