import { render } from "preact";

import { App } from "./screens/App.js";
import { styles } from "./styles/index.js";

const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);
document.adoptedStyleSheets = [sheet];
render(<App />, document.body);
