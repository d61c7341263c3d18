/** How slow set-up work, such as a download, tells a person what is going on. */
export type Progress = { type: "notice"; text: string } | { type: "bytes"; label: string; done: number; total: number };

export type OnProgress = (progress: Progress) => void;
