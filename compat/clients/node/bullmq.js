import assert from 'node:assert/strict';
import { FlowProducer, Queue, QueueEvents, Worker } from 'bullmq';
import { eventually, scenario, url } from './scenario.js';

const options = { connection: { url } };

// open returns one of BullMQ's objects once it is connected. An error that it emits fails the test.
async function open(t, object) {
  const errors = [];
  object.on('error', (error) => errors.push(error));
  t.after(async () => {
    await object.close();
    assert.deepEqual(errors, []);
  });
  await object.waitUntilReady();
  return object;
}

scenario('jobs run by priority, then in order, and duplicates are dropped', async (t) => {
  const queue = await open(t, new Queue('order', options));
  await queue.add('low', {}, { priority: 9 });
  await queue.add('high', {}, { priority: 1 });
  await queue.addBulk([{ name: 'first' }, { name: 'second', opts: { deduplication: { id: 'once' } } }]);
  await queue.add('duplicate', {}, { deduplication: { id: 'once' } });
  assert.deepEqual(await queue.getJobCounts('wait', 'prioritized'), { wait: 2, prioritized: 2 });

  const ran = [];
  await open(t, new Worker('order', async (job) => void ran.push(job.name), options));
  await eventually(() => queue.getCompletedCount(), 4);
  assert.deepEqual(ran, ['first', 'second', 'high', 'low']);
  await eventually(() => queue.getWorkersCount(), 1);
  assert.equal((await queue.clean(0, 3, 'completed')).length, 3);
  await queue.obliterate();
  assert.equal(await queue.getCompletedCount(), 0);
});

scenario('an idle worker wakes, and its progress and result come back as events', async (t) => {
  const queue = await open(t, new Queue('events', options));
  const events = await open(t, new QueueEvents('events', { ...options, lastEventId: '0' }));
  const progress = [];
  events.on('progress', ({ data }) => progress.push(data));
  await open(t, new Worker('events', async (job) => {
    await job.updateProgress({ done: 0.5 });
    await job.log('half way');
    return { greeting: `héllo ${job.data.name}` };
  }, options));

  const job = await queue.add('greet', { name: 'ada' });
  assert.deepEqual(await job.waitUntilFinished(events), { greeting: 'héllo ada' });
  await eventually(() => progress, [{ done: 0.5 }]);
  assert.deepEqual(await queue.getJobLogs(job.id), { logs: ['half way'], count: 1 });
});

scenario('a job is retried with a backoff until its attempts run out', async (t) => {
  const queue = await open(t, new Queue('retries', options));
  await open(t, new Worker('retries', async (job) => {
    if (job.attemptsMade < job.data.failures) throw new Error('the mailbox is full');
  }, options));
  const retries = { attempts: 3, backoff: { type: 'exponential', delay: 5 } };
  const flaky = await queue.add('mail', { failures: 2 }, retries);
  const doomed = await queue.add('mail', { failures: 3 }, retries);

  await eventually(() => flaky.getState(), 'completed');
  await eventually(() => doomed.getState(), 'failed');
  const { attemptsMade, failedReason, opts } = await queue.getJob(doomed.id);
  assert.deepEqual([attemptsMade, failedReason, opts.backoff], [3, 'the mailbox is full', retries.backoff]);
  await doomed.retry();
  await eventually(() => doomed.getState(), 'completed');
});

scenario('delayed and repeated jobs run when they are due', async (t) => {
  const queue = await open(t, new Queue('delays', options));
  await open(t, new Worker('delays', async () => {}, options));
  const later = await queue.add('later', {}, { delay: 3_600_000 });
  const soon = await queue.add('soon', {}, { delay: 50 });
  await eventually(() => soon.getState(), 'completed');
  const { timestamp, processedOn } = await queue.getJob(soon.id);
  assert.ok(processedOn >= timestamp + 50);
  assert.equal(await later.getState(), 'delayed');
  await later.promote();
  await eventually(() => later.getState(), 'completed');

  await queue.upsertJobScheduler('tick', { every: 20, limit: 3 });
  await eventually(async () => (await queue.getCompleted()).filter((job) => job.name === 'tick').length, 3);
});

scenario('a paused queue holds a flow, whose parent then sums its children', async (t) => {
  const queue = await open(t, new Queue('flows', options));
  await open(t, new Worker('flows', async (job) => {
    return Object.values(await job.getChildrenValues()).reduce((a, b) => a + b, job.data.n);
  }, options));
  await queue.pause();
  const flows = await open(t, new FlowProducer(options));
  const node = (n, children) => ({ name: 'sum', queueName: 'flows', data: { n }, children });
  const { job } = await flows.add(node(1, [node(20), node(300, [node(4000)])]));
  assert.equal(await job.getState(), 'waiting-children');
  assert.equal(await queue.getCompletedCount(), 0);

  await queue.resume();
  await eventually(async () => (await queue.getJob(job.id)).returnvalue, 4321);
});
