// The Jury screen.
import { el, setChildren } from "lla/dom.js";

export const keys = [];

export async function draw(root) {
  setChildren(root, el("h1", null, "Jury"));
}
