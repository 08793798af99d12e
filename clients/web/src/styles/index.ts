// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- packages that import this one need it too
/// <reference path="./text.d.ts" />
import controls from "./controls.css";
import fields from "./fields.css";
import odds from "./odds.css";
import play from "./play.css";
import prompts from "./prompts.css";
import round from "./round.css";
import screens from "./screens.css";
import theme from "./theme.css";
import timeline from "./timeline.css";

/** Every rule applies only inside an element of class `turnlog`. */
export const styles = [theme, fields, controls, round, timeline, play, prompts, odds, screens].join("");
