import type { PurpleSettings } from "./settings.js";
import { type SideModel, sideModel } from "./side-models.js";

export interface DocumentSettings {
  /** The longest side, in pixels, of an image that goes to a model. */
  imageSide: number;
  vision: SideModel | undefined;
  transcription: SideModel | undefined;
  /** The most that the transcription endpoint takes in one request. */
  transcriptionBytes: number;
  chunkr: { baseUrl: string; apiKey: string; takesTaskFiles: boolean } | undefined;
}

export function documentSettings(settings: PurpleSettings): DocumentSettings {
  const { chunkrKey, chunkrUrl } = settings;
  return {
    imageSide: settings.imageSide,
    vision: sideModel(settings, "vision"),
    transcription: sideModel(settings, "transcription"),
    transcriptionBytes: settings.transcriptionMaxMb * 1e6,
    chunkr: chunkrKey ? { baseUrl: chunkrUrl, apiKey: chunkrKey, takesTaskFiles: settings.chunkrTaskFiles } : undefined,
  };
}
