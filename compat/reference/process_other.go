//go:build !linux

package reference

import "os/exec"

// dieWithParent does nothing, as only Linux can promise it.
func dieWithParent(*exec.Cmd) {}
