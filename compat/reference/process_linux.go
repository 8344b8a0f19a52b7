package reference

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a server from outliving a run that crashes or is interrupted.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
