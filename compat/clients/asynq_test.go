package clients

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A taskQueue is asynq's default queue, from the producer's and the operator's side.
type taskQueue struct {
	*asynq.Inspector
	t      *testing.T
	conn   asynq.RedisConnOpt
	client *asynq.Client
}

func newTaskQueue(t *testing.T, conn asynq.RedisConnOpt) taskQueue {
	q := taskQueue{asynq.NewInspector(conn), t, conn, asynq.NewClient(conn)}
	t.Cleanup(func() { assert.NoError(t, errors.Join(q.Close(), q.client.Close())) })
	return q
}

func (q taskQueue) enqueue(payload string, opts ...asynq.Option) (id string) {
	q.t.Helper()
	info, err := q.client.Enqueue(asynq.NewTask("mail", []byte(payload)), opts...)
	require.NoError(q.t, err)
	return info.ID
}

// work starts a worker. It polls more often than the default of seconds, and retries at once.
func (q taskQueue) work(handle asynq.HandlerFunc) {
	const often = 10 * time.Millisecond
	worker := asynq.NewServer(q.conn, asynq.Config{
		TaskCheckInterval: often, DelayedTaskCheckInterval: often, JanitorInterval: often,
		RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return 0 },
		LogLevel:       asynq.ErrorLevel,
	})
	require.NoError(q.t, worker.Start(handle))
	q.t.Cleanup(worker.Shutdown)
}

// await returns a task once it is in a state.
func (q taskQueue) await(id string, state asynq.TaskState) (info *asynq.TaskInfo) {
	q.t.Helper()
	eventually(q.t, state, func() (_ asynq.TaskState, err error) {
		if info, err = q.GetTaskInfo("default", id); err != nil {
			return 0, err
		}
		return info.State, nil
	})
	return info
}

func TestAsynqProcessesRetriesAndSchedules(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) { checkTasks(t, asynq.RedisClientOpt{Addr: addr}) })
}

func checkTasks(t *testing.T, conn asynq.RedisConnOpt) {
	q := newTaskQueue(t, conn)
	keep := asynq.Retention(time.Hour)
	for i := range 50 {
		q.enqueue(fmt.Sprint("plain ", i))
	}
	flaky := q.enqueue("flaky", keep)
	doomed := q.enqueue("doomed", asynq.MaxRetry(1))
	soon := q.enqueue("soon", keep, asynq.ProcessIn(50*time.Millisecond))
	later := q.enqueue("later", keep, asynq.ProcessIn(time.Hour))
	q.work(func(ctx context.Context, task *asynq.Task) error {
		payload := string(task.Payload())
		if retried, _ := asynq.GetRetryCount(ctx); payload == "doomed" || payload == "flaky" && retried < 2 {
			return errors.New("the mailbox is full")
		}
		_, err := task.ResultWriter().Write([]byte(strings.ToUpper(payload)))
		return err
	})

	assert.Equal(t, 2, q.await(flaky, asynq.TaskStateCompleted).Retried)
	assert.Equal(t, "the mailbox is full", q.await(doomed, asynq.TaskStateArchived).LastErr)
	assert.Equal(t, "SOON", string(q.await(soon, asynq.TaskStateCompleted).Result))
	assert.WithinDuration(t, time.Now().Add(time.Hour), q.await(later, asynq.TaskStateScheduled).NextProcessAt, patience)
	require.NoError(t, q.RunTask("default", later))
	assert.Equal(t, "LATER", string(q.await(later, asynq.TaskStateCompleted).Result))

	type figures struct{ size, completed, archived, attempts, failures int }
	eventually(t, figures{size: 4, completed: 3, archived: 1, attempts: 57, failures: 4}, func() (figures, error) {
		info, err := q.GetQueueInfo("default")
		if err != nil {
			return figures{}, err
		}
		return figures{info.Size, info.Completed, info.Archived, info.ProcessedTotal, info.FailedTotal}, nil
	})
}

func TestAsynqInspectsAndCancels(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) {
		q := newTaskQueue(t, asynq.RedisClientOpt{Addr: addr})
		endless := q.enqueue("endless", asynq.Unique(time.Hour), asynq.MaxRetry(0))
		_, err := q.client.Enqueue(asynq.NewTask("mail", []byte("endless")), asynq.Unique(time.Hour))
		assert.ErrorIs(t, err, asynq.ErrDuplicateTask)
		unwanted := q.enqueue(strings.Repeat("x", 10_000))
		q.enqueue("digest", asynq.Group("daily"))

		pending, err := q.ListPendingTasks("default")
		require.NoError(t, err)
		require.Len(t, pending, 2)
		assert.Equal(t, []string{endless, unwanted}, []string{pending[0].ID, pending[1].ID})
		groups, err := q.Groups("default")
		require.NoError(t, err)
		assert.Equal(t, []*asynq.GroupInfo{{Group: "daily", Size: 1}}, groups)
		require.NoError(t, q.PauseQueue("default"))
		info, err := q.GetQueueInfo("default")
		require.NoError(t, err)
		assert.True(t, info.Paused)
		assert.InDelta(t, 15_000, info.MemoryUsage, 5_000)
		require.NoError(t, q.DeleteTask("default", unwanted))
		require.NoError(t, q.UnpauseQueue("default"))

		q.work(func(ctx context.Context, _ *asynq.Task) error {
			<-ctx.Done()
			return ctx.Err()
		})
		q.await(endless, asynq.TaskStateActive)
		eventually(t, 1, func() (int, error) {
			servers, err := q.Servers()
			return len(servers), err
		})
		// A cancellation is published, so it is lost if the worker is not listening yet.
		eventually(t, 1, func() (int, error) {
			if err := q.CancelProcessing(endless); err != nil {
				return 0, err
			}
			archived, err := q.ListArchivedTasks("default")
			return len(archived), err
		})
		assert.Equal(t, context.Canceled.Error(), q.await(endless, asynq.TaskStateArchived).LastErr)
	})
}
