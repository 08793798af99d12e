import { mkdir, readFile, writeFile } from "node:fs/promises";

import { bundle } from "@turnlog/web/bundle";
import { zipSync } from "fflate";

const OUT = "../../service/turnlog_service/static/foundry";

const manifest = await readFile("module.json");
const { outputFiles } = await bundle({ entryPoints: ["src/module.ts"], write: false });
// The server adds the manifest to the zip, as it must hold the address that the module is updated from.
// A zip holds local time, so a fixed local time gives the same bytes in every time zone.
const zip = zipSync({ "turnlog.js": outputFiles[0].contents }, { mtime: new Date(2000, 0, 1) });

await mkdir(OUT, { recursive: true });
await writeFile(`${OUT}/module.json`, manifest);
await writeFile(`${OUT}/turnlog.zip`, zip);
