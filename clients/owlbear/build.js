import { cp } from "node:fs/promises";

import { bundle } from "@turnlog/web/bundle";

const OUT = "../../service/turnlog_service/static/owlbear";

await cp("public", OUT, { recursive: true });
await bundle({ entryPoints: ["src/popover.tsx"], outdir: OUT });
