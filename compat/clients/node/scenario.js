// What the scenarios share. node_test.go runs each file, with an empty server at REDIS_URL.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

const patience = 30_000;

export const url = process.env.REDIS_URL;
assert.ok(url, 'REDIS_URL must name a server whose data may be overwritten');

export function scenario(name, run) {
  test(name, { timeout: 2 * patience }, run);
}

// eventually polls get until it gives want.
export async function eventually(get, want) {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return assert.deepEqual(await get(), want);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(2);
  }
}
