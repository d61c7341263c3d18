/** One quantisation in a GGUF repository. */
export interface Build {
  quant: string;
  /** A large model comes in several files. llama.cpp is given the first. */
  parts: string[];
}

const PART_SUFFIX = /(?:-\d{5}-of-(\d{5}))?\.gguf$/i;
const QUANT_SUFFIX = /(?:^|[-_./])((?:UD-)?(?:[IT]?Q\d\w*|BF16|FP?(?:16|32)|MXFP4\w*))$/i;
const PREFERRED_QUANTS = ["Q4_K_M", "Q8_0"];

/** The builds of which every part is among `paths`. A vision projector is not a model. */
export function buildsAmong(paths: string[]): Build[] {
  const files = paths.filter((path) => PART_SUFFIX.test(path) && !/mmproj|imatrix\.gguf$/i.test(path)).sort();
  const stemOf = (path: string): string => path.replace(PART_SUFFIX, "");
  return [...new Set(files.map(stemOf))].flatMap((stem) => {
    const parts = files.filter((path) => stemOf(path) === stem);
    const whole = parts.length >= Number(PART_SUFFIX.exec(parts[0] ?? "")?.[1] ?? 1);
    return whole ? [{ quant: QUANT_SUFFIX.exec(stem)?.[1]?.toUpperCase() ?? stem, parts }] : [];
  });
}

/** The build that was named, by its quantisation or its file; else a usual one, or the only one. */
export function chooseBuild(builds: Build[], quant: string | undefined): Build | undefined {
  const named = (wanted: string): Build | undefined =>
    builds.find((build) => [build.quant, build.parts[0]].some((name) => name?.toUpperCase() === wanted.toUpperCase()));
  if (quant) return named(quant);
  return PREFERRED_QUANTS.map(named).find(Boolean) ?? (builds.length === 1 ? builds[0] : undefined);
}
