/** Tasks that need zooming, a moment of a video, or a picture that code draws. */
import { only, storedFile } from "../../task.js";
import { world } from "../web/world.js";
import * as scenes from "./scenes.js";
import { type HardTask, hardTask, look, python, search, visit } from "./task.js";

/** A PDF page is counted in the pixels of its picture, which is 1568 long by default. */
const PLAN_SCALE = 1568 / scenes.estatePlan.height;

function around({ target: { x, y } }: scenes.Scene, scale = 1): string {
  return [x - 15, y - 40, x + 130, y + 30].map((value) => Math.round(value * scale)).join();
}

const numberOn = ({ target }: scenes.Scene): string => target.text.replace(/\D/g, "");

export function clock(second: number): string {
  return `${Math.floor(second / 60)}:${String(second % 60).padStart(2, "0")}`;
}

export function pictureTasks(): HardTask[] {
  return [
    hardTask("chart-sounding", {
      question: "The attached survey chart marks one wreck with a red square. What depth is printed beside it?",
      answer: numberOn(scenes.chart),
      steps: ["Find the red square on the whole chart.", "Zoom in to read its label."],
      file: storedFile("hard/chart.png"),
      reference: [look("{file}", { region: around(scenes.chart) })],
    }),
    hardTask("green-crate", {
      question: `The Record Office of the ${world} publishes an aerial view of the crates on Brennock quay. Which lot number is written next to the only green crate?`,
      answer: numberOn(scenes.quay),
      steps: ["Find the page, and open its picture.", "Zoom in on the green crate."],
      reference: [
        search("aerial view of Brennock quay"),
        visit("brennock-quay-from-the-air.html"),
        visit("quay.png"),
        look("{saved}", { region: around(scenes.quay) }),
      ],
    }),
    hardTask("estate-plan", {
      question: "On the attached scanned estate plan, one house is filled in black. What is the number of its plot?",
      answer: numberOn(scenes.estatePlan),
      steps: ["Look at the page as a picture.", "Zoom in on the black house."],
      file: storedFile("hard/plan.pdf"),
      reference: [look("{file}", { page: 1, region: around(scenes.estatePlan, PLAN_SCALE) })],
    }),
    hardTask("shredded-receipt", {
      question: `The attached picture is a receipt that was cut into 8 upright strips of equal width and shuffled. From left to right, the strips belong at positions ${scenes.STRIP_ORDER.map((strip) => strip + 1).join(", ")}. What is the receipt's number?`,
      answer: scenes.RECEIPT_NUMBER,
      steps: ["Put the strips in order with code.", "Look at the result."],
      file: storedFile("hard/receipt.png"),
      reference: [
        python(
          "from PIL import Image",
          "cut = Image.open('{file}'); whole = cut.copy()",
          `for at, place in enumerate([${scenes.STRIP_ORDER}]): whole.paste(cut.crop((at * 60, 0, at * 60 + 60, 160)), (place * 60, 0))`,
          "whole",
        ),
      ],
    }),
    hardTask("plotted-track", {
      question:
        "A survey boat logged the attached positions, which are in no order. Seen on a map, they spell a four-digit number. Which one?",
      answer: scenes.TRACK_NUMBER,
      steps: ["Plot the positions.", "Look at the figure."],
      file: storedFile("hard/track.csv"),
      reference: [
        python(
          "import matplotlib.pyplot as plt, pandas",
          "points = pandas.read_csv('{file}')",
          "plt.figure(figsize=(2, 1)); plt.scatter(points.easting, points.northing, s=1, c='black', marker='s')",
          "plt.axis('equal'); plt.axis('off'); plt.margins(0.2); plt.show()",
        ),
      ],
    }),
  ];
}

export function videoTasks(): HardTask[] {
  const red = only(scenes.regatta.filter(({ isRed }) => isRed));
  return [
    hardTask("gauge-moment", {
      question: `The attached video shows a tide gauge. What level does it display at ${clock(scenes.GAUGE_SECOND)}?`,
      answer: scenes.gaugeReadings[scenes.GAUGE_SECOND] as number,
      steps: ["Take the frame at that time."],
      file: storedFile("hard/gauge.mp4"),
      reference: [look("{file}", { time: clock(scenes.GAUGE_SECOND) })],
    }),
    hardTask("bell-ticket", {
      question: `The Record Office of the ${world} has a film of the Dunmarrow ferry office's queue board, with the cataloguer's notes. Which ticket number is on the board at the moment when the bell rings for the second time?`,
      answer: scenes.boardTickets[scenes.BELL_SECOND] as number,
      steps: ["The notes give the time of the second bell.", "Fetch the film, and take the frame at that time."],
      reference: [
        search("film of the Dunmarrow queue board"),
        visit("the-dunmarrow-queue-board.html"),
        ["read_page", { url: "{site}/the-dunmarrow-queue-board.html", video: true }],
        look("{saved}", { time: clock(scenes.BELL_SECOND) }),
      ],
    }),
    hardTask("red-hull", {
      question:
        "In the attached video of a regatta, the only boat with a red hull passes at some time between 0:40 and 0:50. What is its sail number?",
      answer: red.sail,
      steps: ["Look at the frames of that stretch.", "Read the sail of the red boat."],
      file: storedFile("hard/regatta.mp4"),
      reference: [look("{file}", { time: "0:40-0:50" }), look("{file}", { time: clock(red.second) })],
    }),
    hardTask("flashing-buoy", {
      question: `In the attached video of a field of buoys, one buoy flashes orange at ${clock(scenes.BUOY_SECOND)}. What is its number?`,
      answer: numberOn(scenes.buoyField),
      steps: ["Take the frame at that time.", "Zoom in on the orange buoy."],
      file: storedFile("hard/buoys.mp4"),
      reference: [
        look("{file}", { time: clock(scenes.BUOY_SECOND) }),
        look("{file}", { time: clock(scenes.BUOY_SECOND), region: around(scenes.buoyField) }),
      ],
    }),
  ];
}
