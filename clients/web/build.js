import { cp } from "node:fs/promises";

import { bundle } from "./bundle.js";

const STATIC = "../../service/turnlog_service/static";

await bundle({ entryPoints: ["src/main.tsx"], outfile: `${STATIC}/table.js` });
await cp("public", STATIC, { recursive: true });
