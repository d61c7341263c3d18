import { GGMLQuantizationType, type GGUFTypedMetadata, GGUFValueType, serializeGgufMetadata } from "@huggingface/gguf";
import { q8Block, quantise } from "./numbers.js";

interface Value {
  type: GGUFValueType;
  value: string | number | boolean | string[] | number[];
  subType?: GGUFValueType;
}
export type Metadata = Record<string, Value>;

export const typed = {
  text: (value: string): Value => ({ type: GGUFValueType.STRING, value }),
  count: (value: number): Value => ({ type: GGUFValueType.UINT32, value }),
  float: (value: number): Value => ({ type: GGUFValueType.FLOAT32, value }),
  flag: (value: boolean): Value => ({ type: GGUFValueType.BOOL, value }),
  texts: (value: string[]): Value => ({ type: GGUFValueType.ARRAY, subType: GGUFValueType.STRING, value }),
  integers: (value: number[]): Value => ({ type: GGUFValueType.ARRAY, subType: GGUFValueType.INT32, value }),
};

export interface Tensor {
  name: string;
  /** Rows first, as in safetensors. */
  shape: number[];
  /** Its values, a few whole rows at a time. */
  values(): AsyncIterable<Float32Array> | Iterable<Float32Array>;
}

const alignment = 32;

/** A GGUF file with matrices in Q8_0 and the rest in F32: its size, and its bytes in small pieces. */
export function encodeGguf(metadata: Metadata, tensors: Tensor[]): { size: number; pieces: AsyncIterable<Uint8Array> } {
  let dataSize = 0;
  const entries = tensors.map((tensor) => {
    const entry = tensorEntry(tensor, dataSize);
    dataSize += sizeOf(tensor) + paddingAfter(sizeOf(tensor)).length;
    return entry;
  });
  const counts = { version: { value: 3 }, tensor_count: { value: BigInt(tensors.length) } };
  // The library types metadata by architecture. The tensor entries follow it directly, hence no alignment.
  const fields = serializeGgufMetadata({ ...counts, ...metadata } as unknown as GGUFTypedMetadata, { alignment: 1 });
  const unpadded = Buffer.concat([fields, ...entries]);
  const header = Buffer.concat([unpadded, paddingAfter(unpadded.length)]);

  async function* pieces(): AsyncIterable<Uint8Array> {
    yield header;
    for (const tensor of tensors) {
      for await (const values of tensor.values()) {
        yield isQuantised(tensor) ? quantise(values) : new Uint8Array(values.buffer);
      }
      yield paddingAfter(sizeOf(tensor));
    }
  }
  return { size: header.length + dataSize, pieces: pieces() };
}

function isQuantised({ shape }: Tensor): boolean {
  return shape[1] !== undefined && shape[1] % q8Block.values === 0;
}

function sizeOf(tensor: Tensor): number {
  const count = tensor.shape.reduce((product, length) => product * length, 1);
  return isQuantised(tensor) ? (count / q8Block.values) * q8Block.bytes : count * 4;
}

function paddingAfter(length: number): Uint8Array {
  return new Uint8Array((alignment - (length % alignment)) % alignment);
}

function tensorEntry(tensor: Tensor, offset: number): Buffer {
  const short = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
  const long = (value: number): Uint8Array => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
  return Buffer.concat([
    long(Buffer.byteLength(tensor.name)),
    Buffer.from(tensor.name),
    short(tensor.shape.length),
    ...tensor.shape.toReversed().map(long),
    short(isQuantised(tensor) ? GGMLQuantizationType.Q8_0 : GGMLQuantizationType.F32),
    long(offset),
  ]);
}
