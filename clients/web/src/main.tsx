import { render } from "preact";

import campaignStyles from "./campaign/campaign.css";
import { App } from "./screens/App.js";
import { styles } from "./styles/index.js";

const sheet = new CSSStyleSheet();
sheet.replaceSync(styles + campaignStyles);
document.adoptedStyleSheets = [sheet];
render(<App />, document.body);
