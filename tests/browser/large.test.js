// A file far larger than the worker's memory, with its tables past the reach of a signed 32-bit offset.

import assert from "node:assert/strict";
import { open, readFile } from "node:fs/promises";
import { join } from "node:path";

import { eventually, fixture, openFiles, pageTest, pcsOf, search, unwindx } from "./harness/index.js";

const library = fixture("tables/targets/x86_64.so");

/**
 * Writes a sparse copy of a little-endian ELF64 file with all but its headers `distance` further on.
 * @param {string} path
 * @param {number} distance
 */
async function writeMoved(path, distance) {
  const bytes = await readFile(library);
  const move = (/** @type {number} */ at) => bytes.writeBigUInt64LE(bytes.readBigUInt64LE(at) + BigInt(distance), at);
  const [segments, sections] = [0x20, 0x28].map((at) => Number(bytes.readBigUInt64LE(at)));
  for (let index = 0; index < bytes.readUInt16LE(0x38); index++) move(segments + index * 56 + 0x08);
  for (let index = 1; index < bytes.readUInt16LE(0x3c); index++) move(sections + index * 64 + 0x18);
  move(0x20);
  move(0x28);
  const file = await open(path, "w");
  await file.write(bytes, 0, 64, 0);
  await file.write(bytes, 0, bytes.length, distance);
  await file.close();
}

for (const gibibytes of [3, 5]) {
  pageTest(`a file of ${gibibytes} GiB opens`, async ({ page, scratch }) => {
    const path = join(scratch, "huge.so");
    await writeMoved(path, gibibytes * 2 ** 30);
    const table = (/** @type {string} */ file) => JSON.parse(unwindx("table", file, "--function=variable_frame", "--format=eh_frame", "--json"));
    assert.deepEqual(table(path), table(library));

    await openFiles(page, path);
    await page.getByText("huge.so").first().waitFor();
    await search(page, "variable_frame");
    const starts = table(library).rows.map((/** @type {{start: string}} */ row) => row.start);
    await eventually(async () => assert.deepEqual(await pcsOf(page, "rule-row"), starts));
    await eventually(async () => assert.equal((await pcsOf(page, "instruction"))[0], starts[0]));
  });
}
