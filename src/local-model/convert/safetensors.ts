import { open, stat } from "node:fs/promises";
import { z } from "zod";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { bytesPerValue, toFloats, type WeightType } from "./numbers.js";

export interface StoredTensor {
  name: string;
  file: string;
  type: WeightType;
  shape: number[];
  /** Where its values start in the file. */
  start: number;
}

const entries = z.record(
  z.string(),
  z.object({ dtype: z.string(), shape: z.array(z.int().min(1)), data_offsets: z.tuple([z.int(), z.int()]) }),
);
const MAX_HEADER_BYTES = 100e6;

export function isWeightsFile(name: string): boolean {
  return /^model(-\d+-of-\d+)?\.safetensors$/.test(name);
}

export async function listTensors(file: string): Promise<StoredTensor[]> {
  try {
    const { size } = await stat(file);
    const length = Number(new DataView(await readBytes(file, 0, 8)).getBigUint64(0, true));
    if (length > Math.min(size, MAX_HEADER_BYTES)) throw new Error("it is not a safetensors file");
    const { __metadata__, ...header } = JSON.parse(Buffer.from(await readBytes(file, 8, length)).toString());
    return Object.entries(entries.parse(header)).map(([name, { dtype, shape, data_offsets }]) => {
      if (!Object.hasOwn(bytesPerValue, dtype)) throw new Error(`${name} is ${dtype}, not F32, F16 or BF16`);
      if (8 + length + data_offsets[1] > size) throw new Error("it is cut short");
      return { name, file, type: dtype as WeightType, shape, start: 8 + length + data_offsets[0] };
    });
  } catch (error) {
    throw new GaiaError(`Cannot read the weights in ${file}: ${messageOf(error)}.`);
  }
}

export async function readValues(tensor: StoredTensor, first: number, count: number): Promise<Float32Array> {
  const width = bytesPerValue[tensor.type];
  return toFloats(await readBytes(tensor.file, tensor.start + first * width, count * width), tensor.type);
}

async function readBytes(file: string, position: number, length: number): Promise<ArrayBuffer> {
  await using handle = await open(file);
  const bytes = new Uint8Array(length);
  for (let done = 0; done < length; ) {
    const { bytesRead } = await handle.read(bytes, done, length - done, position + done);
    if (bytesRead === 0) throw new Error("it is cut short");
    done += bytesRead;
  }
  return bytes.buffer;
}
