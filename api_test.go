package ember_test

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"time"

	"github.com/ember/ember"
)

// Programs outside the repository are built against these signatures. This file compiles only while they hold.

type commands interface {
	Get(key string) (string, error)
	Set(key, value string) error
	SetEx(key, value string, ttl time.Duration) error
	SetNX(key, value string, ttl time.Duration) (bool, error)
	SetWith(key, value string, o ember.SetOptions) (ember.SetResult, error)
	DelIfEqual(key, value string) (bool, error)
	Incr(key string) (int64, error)
	Del(keys ...string) (int, error)
	Expire(key string, ttl time.Duration) (bool, error)
	TTL(key string) (time.Duration, error)
	ExpireTime(key string) (time.Time, error)
	DBSize() (int, error)
	Scan(o ember.ScanOptions) iter.Seq2[string, error]

	SetBit(key string, offset int64, on bool) (was bool, err error)
	BitCount(key string) (int64, error)
	BitCountRange(key string, r ember.BitRange) (int64, error)
	BitOp(op ember.BitOperator, dest string, keys ...string) (size int64, err error)

	LPush(key string, values ...string) (int, error)
	RPop(key string) (string, error)
	LRange(key string, start, stop int) ([]string, error)
	LTrim(key string, start, stop int) error

	SAdd(key string, members ...string) (int, error)
	SIsMember(key, member string) (bool, error)
	SInterStore(dest string, keys ...string) (int, error)
	SUnionStore(dest string, keys ...string) (int, error)
	SDiffStore(dest string, keys ...string) (int, error)

	HSet(key, field, value string) (added bool, err error)
	HMSet(key string, fields map[string]string) (added int, err error)
	HGet(key, field string) (string, error)

	ZAdd(key string, members ...ember.Z) (int, error)
	ZIncrBy(key string, delta float64, member string) (float64, error)
	ZRank(key, member string) (int, error)
	ZRange(key string, r ember.Range) ([]ember.Z, error)

	PFAdd(key string, elements ...string) (bool, error)
	PFCount(keys ...string) (int64, error)
}

type database interface {
	commands
	Update(fn func(*ember.Tx) error) error
	UpdateKeys(keys []string, fn func(*ember.Tx) error) error
	View(fn func(*ember.Tx) error) error
	Batch(fn func(ember.Commands) error) error
	BLPop(ctx context.Context, keys ...string) (key, value string, err error)
}

type wholeStore interface {
	commands
	io.Closer
	DB(n int) *ember.Database
	View(fn func(*ember.Tx) error) error
	Fork(opts ...ember.Option) (*ember.Store, error)
}

var (
	_ func(...ember.Option) *ember.Store                  = ember.New
	_ func(string, ...ember.Option) (*ember.Store, error) = ember.Open
	_ func(ember.SyncPolicy) ember.Option                 = ember.WithSync
	_ func(int64, ember.EvictionPolicy) ember.Option      = ember.WithMaxMemory
	_ func(ember.Clock) ember.Option                      = ember.WithClock
	_ func(uint64) ember.Option                           = ember.WithSeed
	_ func(*slog.Logger) ember.Option                     = ember.WithLogger
	_ func(time.Time) *ember.ManualClock                  = ember.NewManualClock
	_ func(*ember.ManualClock, time.Duration)             = (*ember.ManualClock).Advance
	_ func(*ember.Commit) []ember.Command                 = (*ember.Commit).Commands

	_ commands = ember.Commands{}
	_ database = (*ember.Database)(nil)
	_ interface {
		commands
		DB(n int) *ember.Tx
	} = (*ember.Tx)(nil)
	_ interface {
		database
		wholeStore
		Sync() error
		Snapshot() error
		Backup(dir string) error
		Replicate(opts ...ember.Option) (*ember.Replica, error)
		Changes(o ember.FeedOptions) (*ember.Feed, error)
	} = (*ember.Store)(nil)
	_ interface {
		wholeStore
		Wait(ctx context.Context) error
		Promote() (*ember.Store, error)
	} = (*ember.Replica)(nil)
	_ interface {
		Next(ctx context.Context) (ember.Commit, error)
	} = (*ember.Feed)(nil)

	_ = func(s *ember.Store, d *ember.Database, tx *ember.Tx, r *ember.Replica) []ember.Commands {
		return []ember.Commands{s.Commands, d.Commands, tx.Commands, r.Commands}
	}
	_ = ember.Commit{Seq: uint64(0), Events: []ember.Event{{DB: int(0), Key: string(""), Op: ember.OpSet}}}
	_ = ember.Z{Member: string(""), Score: float64(0)}
	_ = ember.FeedOptions{MaxBytes: 1 << 20, Initial: true}
	_ = []time.Duration{ember.NoExpiry}
	_ = []ember.SyncPolicy{ember.SyncAlways, ember.SyncEverySecond}
	_ = []ember.EvictionPolicy{ember.NoEviction, ember.AllKeysLFU}
	_ = []ember.BitRange{ember.Bytes(0, -1), ember.Bits(0, 13)}
	_ = []ember.BitOperator{ember.BitAnd, ember.BitOr}
	_ = []ember.Range{ember.ByRank(0, 9).Rev(), ember.ByScore(0.5, 9).Limit(0, 10), ember.ByLex("a", "z")}
	_ = []error{
		ember.ErrNotFound, ember.ErrWrongType, ember.ErrInvalid, ember.ErrReadOnly, ember.ErrClosed, ember.ErrTxDone,
		ember.ErrLocked, ember.ErrCorrupt, ember.ErrLogFailed, ember.ErrLagged, ember.ErrOutOfMemory,
	}
)
