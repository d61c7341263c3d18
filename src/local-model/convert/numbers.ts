/** The weight types that can be read, with the bytes of one value. */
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

const tables: Partial<Record<WeightType, Float32Array>> = {};

function valueTable(type: "F16" | "BF16"): Float32Array {
  const all = { length: 1 << 16 };
  tables[type] ??=
    type === "BF16"
      ? new Float32Array(Uint32Array.from(all, (_, bits) => bits << 16).buffer)
      : Float32Array.from(all, (_, bits) => fromHalf(bits));
  return tables[type];
}

function fromHalf(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? Number.NaN : sign * Infinity;
  return exponent === 0 ? sign * fraction * 2 ** -24 : sign * (1024 + fraction) * 2 ** (exponent - 25);
}

/** The float16 nearest to a value that is not negative. Ties go to the even one, as in hardware. */
function toHalf(value: number): number {
  const exponent = Math.max(-14, Math.floor(Math.log2(value)));
  const exact = value * 2 ** (10 - exponent);
  const nearest = Math.round(exact);
  const steps = nearest - exact === 0.5 ? nearest & ~1 : nearest;
  return Math.min(0x7c00, ((exponent + 14) << 10) + steps);
}

/** Q8_0: each block of 32 values becomes a float16 scale and 32 signed bytes. */
export function quantise(values: Float32Array): Uint8Array {
  const out = new Int8Array((values.length / q8Block.values) * q8Block.bytes);
  const view = new DataView(out.buffer);
  for (let from = 0, to = 0; from < values.length; from += q8Block.values, to += q8Block.bytes) {
    let largest = 0;
    for (let at = 0; at < q8Block.values; at++) {
      const size = Math.abs(values[from + at] as number);
      if (size > largest) largest = size;
    }
    const scale = Math.fround(largest / 127);
    const inverse = scale === 0 ? 0 : 1 / scale;
    view.setUint16(to, toHalf(scale), true);
    for (let at = 0; at < q8Block.values; at++) {
      // Truncating a positive number rounds several times faster than Math.round.
      out[to + 2 + at] = (((values[from + at] as number) * inverse + 128.5) | 0) - 128;
    }
  }
  return new Uint8Array(out.buffer);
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
