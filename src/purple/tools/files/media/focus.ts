import type { Format } from "../../../../documents/detect.js";
import { parseRegion } from "../../../../documents/media/region.js";
import { parseTimeSpan } from "../../../../documents/media/time.js";
import type { Focus } from "./sight.js";

/** Models fill in fields that they do not need, so only those that apply to the format are read. */
export function focusOf(format: Format, view: { look?: string; region?: string; time?: string }): Focus | undefined {
  const hasPictures = format === "pdf" || format === "image" || format === "video";
  const look = (hasPictures && view.look?.trim()) || undefined;
  const region = hasPictures && view.region?.trim() ? parseRegion(view.region) : undefined;
  const time = (format === "video" || format === "audio") && view.time?.trim() ? parseTimeSpan(view.time) : undefined;
  return look || region || time ? { look, region, time } : undefined;
}
