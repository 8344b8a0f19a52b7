import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Redis } from 'ioredis';
import { scenario, url } from './scenario.js';

function connect(t) {
  const client = new Redis(url);
  t.after(() => client.quit());
  return client;
}

scenario('values of each type', async (t) => {
  const client = connect(t);
  const bytes = Buffer.from([0, 255, 13, 10]);
  assert.equal(await client.set('bytes', bytes, 'EX', 3600), 'OK');
  assert.deepEqual(await client.getBuffer('bytes'), bytes);
  assert.equal(await client.get('none'), null);
  assert.equal(await client.hset('user', { name: 'ada', visits: 3 }), 2);
  assert.deepEqual(await client.hgetall('user'), { name: 'ada', visits: '3' });
  assert.equal(await client.zadd('board', 1.5, 'ada', 3, 'bob'), 2);
  assert.deepEqual(await client.zrange('board', 0, -1, 'WITHSCORES'), ['ada', '1.5', 'bob', '3']);
  const id = await client.xadd('log', '*', 'event', 'login');
  assert.deepEqual(await client.xread('STREAMS', 'log', 0), [['log', [[id, ['event', 'login']]]]]);
});

scenario('a transaction goes on past an error, and stops for a watched key', async (t) => {
  const client = connect(t);
  const [set, push, incr] = await client.multi().set('n', 1).lpush('n', 'x').incr('n').exec();
  assert.deepEqual([set, incr], [[null, 'OK'], [null, 2]]);
  assert.match(push[0].message, /^WRONGTYPE/);

  await client.watch('n');
  await connect(t).incr('n');
  assert.equal(await client.multi().set('n', 0).exec(), null);
  assert.equal(await client.get('n'), '3');
});

scenario('a script is sent again when the server has lost it', async (t) => {
  const client = connect(t);
  client.defineCommand('raise', {
    numberOfKeys: 1,
    lua: `local best = math.max(tonumber(redis.call('GET', KEYS[1])) or 0, tonumber(ARGV[1]))
          redis.call('SET', KEYS[1], best)
          return best`,
  });
  assert.equal(await client.raise('best', 7), 7);
  assert.equal(await client.raise('best', 5), 7);
  await client.script('FLUSH');
  assert.equal(await client.raise('best', 9), 9);
});

scenario('a scan finds what a pipeline wrote', async (t) => {
  const client = connect(t);
  await client.pipeline(Array.from({ length: 1000 }, (_, i) => ['set', `key:${i}`, i])).exec();
  const pages = await client.scanStream({ match: 'key:*7', count: 100 }).toArray();
  assert.equal(new Set(pages.flat()).size, 100);
});

scenario('a subscriber hears a publisher', async (t) => {
  const subscriber = connect(t);
  assert.equal(await subscriber.psubscribe('news.*'), 1);
  const heard = once(subscriber, 'pmessage');
  assert.equal(await connect(t).publish('news.art', 'hello'), 1);
  assert.deepEqual(await heard, ['news.*', 'news.art', 'hello']);
});
