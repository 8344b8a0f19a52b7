// REDIS_URL is a cluster of one node here.
import assert from 'node:assert/strict';
import { Queue, Worker } from 'bullmq';
import { Cluster } from 'ioredis';
import { createCluster } from 'redis';
import { eventually, scenario, url } from './scenario.js';

scenario('ioredis keeps several keys to one slot', async (t) => {
  const cluster = new Cluster([url]);
  t.after(() => cluster.quit());
  assert.equal(await cluster.mset('{io}a', 1, '{io}b', 2), 'OK');
  assert.deepEqual(await cluster.mget('{io}a', '{io}b'), ['1', '2']);
  await assert.rejects(cluster.mget('a', 'b'), /CROSSSLOT/);
});

scenario('node-redis keeps several keys to one slot', async (t) => {
  const cluster = await createCluster({ rootNodes: [{ url }] }).connect();
  t.after(() => cluster.close());
  assert.equal(await cluster.set('{node}a', '1'), 'OK');
  assert.equal(await cluster.rename('{node}a', '{node}b'), 'OK');
  assert.equal(await cluster.get('{node}b'), '1');
  await assert.rejects(cluster.rename('{node}b', 'b'), /CROSSSLOT/);
});

scenario('BullMQ needs a hash tag in the name of a queue', async (t) => {
  const connection = new Cluster([url], { redisOptions: { maxRetriesPerRequest: null } });
  const untagged = new Queue('mail', { connection });
  const queue = new Queue('{mail}', { connection });
  const worker = new Worker('{mail}', async (job) => job.data.n * 2, { connection });
  t.after(async () => {
    await Promise.all([worker.close(), queue.close(), untagged.close()]);
    await connection.quit();
  });
  await assert.rejects(untagged.add('double', { n: 21 }), /CROSSSLOT/);
  const { id } = await queue.add('double', { n: 21 });
  await eventually(async () => (await queue.getJob(id)).returnvalue, 42);
});
