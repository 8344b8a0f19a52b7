package sweep

import (
	"crypto/sha1"
	"fmt"

	"github.com/ember/ember/internal/resp"
)

// Scripts have no typed call. The one that writes releases a lock.
func scriptWorkloads() []*workload {
	const release = "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0"
	const read = "return redis.call('GET', KEYS[1])"
	library := resp.Join("FUNCTION", "LOAD", "REPLACE", "#!lua name=bench\n"+
		"redis.register_function('release', function(KEYS, ARGV) "+release+" end)\n"+
		"redis.register_function{function_name='read', flags={'no-writes'}, callback=function(KEYS) "+read+" end}")
	return []*workload{
		do(resp.Join("EVAL", release)+" 1 $new $v", nil).onNew("$v"),
		do(resp.Join("EVAL_RO", read)+" 1 $m", nil),
		do(fmt.Sprintf("EVALSHA %x 1 $new $v", sha1.Sum([]byte(release))), nil).once(resp.Join("SCRIPT", "LOAD", release)).onNew("$v"),
		do(fmt.Sprintf("EVALSHA_RO %x 1 $m", sha1.Sum([]byte(read))), nil).once(resp.Join("SCRIPT", "LOAD", read)),
		do("FCALL release 1 $new $v", nil).once(library).onNew("$v"),
		do("FCALL_RO read 1 $m", nil).once(library),
	}
}
