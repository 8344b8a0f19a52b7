import assert from 'node:assert/strict';
import { createClient, WatchError } from 'redis';
import { eventually, scenario, url } from './scenario.js';

function connect(t, options) {
  const client = createClient({ url, ...options });
  t.after(() => client.close());
  return client.connect();
}

scenario('values of each type', async (t) => {
  const client = await connect(t);
  assert.equal(await client.set('name', 'ada', { expiration: { type: 'EX', value: 3600 } }), 'OK');
  assert.equal(await client.set('name', 'bob', { condition: 'NX' }), null);
  assert.equal(await client.get('name'), 'ada');
  assert.equal(await client.hSet('user', { name: 'ada', visits: 3 }), 2);
  assert.deepEqual({ ...(await client.hGetAll('user')) }, { name: 'ada', visits: '3' });
  const board = [{ value: 'ada', score: 1.5 }, { value: 'bob', score: Infinity }];
  assert.equal(await client.zAdd('board', board), 2);
  assert.deepEqual(await client.zRangeWithScores('board', 0, -1), board);
  assert.deepEqual(await client.eval('return {KEYS[1], tonumber(ARGV[1]) * 2}', { keys: ['k'], arguments: ['21'] }), ['k', 42]);
});

scenario('a consumer group hands out an entry once', async (t) => {
  const client = await connect(t);
  await client.xGroupCreate('orders', 'billing', '$', { MKSTREAM: true });
  const id = await client.xAdd('orders', '*', { item: 'pear' });
  const read = () => client.xReadGroup('billing', 'ada', { key: 'orders', id: '>' });
  const [{ name, messages: [entry] }] = await read();
  assert.deepEqual([name, entry.id, entry.message.item], ['orders', id, 'pear']);
  assert.equal(await read(), null);
  assert.equal(await client.xAck('orders', 'billing', id), 1);
});

scenario('a transaction stops for a watched key', async (t) => {
  const client = await connect(t);
  assert.deepEqual(await client.multi().set('n', 1).incr('n').exec(), ['OK', 2]);
  await client.watch('n');
  await (await connect(t)).incr('n');
  await assert.rejects(client.multi().set('n', 0).exec(), WatchError);
  assert.equal(await client.get('n'), '3');
});

scenario('a scan finds what concurrent calls wrote', async (t) => {
  const client = await connect(t);
  await Promise.all(Array.from({ length: 1000 }, (_, i) => client.set(`key:${i}`, i)));
  const seen = new Set();
  for await (const page of client.scanIterator({ MATCH: 'key:*7', COUNT: 100 })) {
    page.forEach((key) => seen.add(key));
  }
  assert.equal(seen.size, 100);
});

scenario('a subscriber hears a publisher', async (t) => {
  const heard = [];
  await (await connect(t)).subscribe('news', (message, channel) => heard.push([channel, message]));
  assert.equal(await (await connect(t)).publish('news', 'hello'), 1);
  await eventually(() => heard, [['news', 'hello']]);
});

scenario('the client-side cache follows the server', async (t) => {
  const writer = await connect(t);
  const reader = await connect(t, { clientSideCache: {} });
  await writer.set('price', '1');
  assert.equal(await reader.get('price'), '1');
  assert.equal(await reader.get('price'), '1');
  assert.equal(reader.clientSideCache.stats().hitCount, 1);
  await writer.set('price', '2');
  await eventually(() => reader.get('price'), '2');
});
