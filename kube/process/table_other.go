//go:build unix && !linux

package process

import (
	"fmt"
	"os/exec"
	"strings"
)

// adoptOrphans does nothing, because only Linux has subreapers.
func adoptOrphans() {}

// listParentIDs maps the ID of each process to that of its parent.
func listParentIDs() map[int]int {
	parentIDs := map[int]int{}
	ps := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=")
	table, _ := ps.Output()
	for line := range strings.Lines(string(table)) {
		var id, parentID int
		if _, err := fmt.Sscan(line, &id, &parentID); err == nil && id != ps.Process.Pid {
			parentIDs[id] = parentID
		}
	}
	return parentIDs
}
