package reference

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ember/ember/internal/resp"
)

// StartCluster is Start for a cluster of one node that owns every slot. It takes two
// seconds, for which a new node refuses to serve.
func StartCluster(p Program) (*Process, error) {
	bus, err := freePort()
	if err != nil {
		return nil, err
	}
	// A node learns its own address from its peers, and this one has none.
	s, err := Start(p, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", "127.0.0.1")
	if err != nil {
		return nil, err
	}
	if err := s.takeEverySlot(); err != nil {
		return nil, errors.Join(fmt.Errorf("forming a cluster: %w", err), s.Close())
	}
	return s, nil
}

func (s *Process) takeEverySlot() error {
	conn, err := s.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	replies := resp.NewReader(conn)
	for command := []string{"CLUSTER", "ADDSLOTSRANGE", "0", "16383"}; ; command = []string{"CLUSTER", "INFO"} {
		if _, err := conn.Write(resp.AppendCommand(nil, command...)); err != nil {
			return err
		}
		switch reply, err := replies.Read(); {
		case err != nil:
			return err
		case reply.Kind == resp.Error:
			return errors.New(reply.Str)
		case strings.Contains(reply.Str, "cluster_state:ok"):
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
}
