export { nextStep } from "@turnlog/web";

export { Campaign } from "./campaign.js";
export { mount, Panel } from "./panel.js";
export { awaitsPlace, mayRoll } from "./rolls.js";
export { Session } from "./session.js";
export { Shelf } from "./shelf.js";
export * from "./tabletop.js";
export type { TurnEvent, Turns } from "./turns.js";
