import { hydrate } from "preact";
import { Page } from "./page.js";

const first = JSON.parse(document.getElementById("data")?.textContent ?? "");
hydrate(<Page first={first} />, document.getElementById("page") as HTMLElement);
