package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/wire"
)

func commit() string {
	out, err := exec.Command("git", "rev-parse", "--short", "HEAD").Output()
	if err != nil {
		return "unknown"
	}
	return strings.TrimSpace(string(out))
}

// machine describes the hardware, and the versions of Go and of the peers.
func machine() string {
	cpu := cpuid.CPU
	versions := []string{runtime.Version()}
	for name, field := range map[string]string{wire.Redis: "redis_version", wire.Valkey: "valkey_version"} {
		_ = measure.Try(func() { // a section that needs the server reports its absence
			s := wire.Start(name)
			defer s.Close()
			versions = append(versions, name+" "+s.Info("server")[field])
		})
	}
	slices.Sort(versions[1:])
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			for _, peer := range []string{"otter", "ristretto", "freecache", "buntdb", "miniredis"} {
				if strings.Contains(dep.Path, "/"+peer) {
					versions = append(versions, peer+" "+dep.Version)
				}
			}
		}
	}
	return fmt.Sprintf("%s (family %d, model %d; AVX-512: %t; virtual: %t), %d cores, %s/%s. %s.", cpu.BrandName, cpu.Family, cpu.Model,
		cpu.Has(cpuid.AVX512F), cpu.VM(), runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, strings.Join(versions, ", "))
}
