export { nextStep } from "@turnlog/web";

export { mount, Panel } from "./panel.js";
export { Session } from "./session.js";
export { Shelf } from "./shelf.js";
export * from "./tabletop.js";
