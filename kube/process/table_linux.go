package process

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of every descendant whose own parent exits.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// listParentIDs maps the ID of each process to that of its parent.
func listParentIDs() map[int]int {
	parentIDs := map[int]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The format is "pid (name) state ppid ...", and the name can contain any character.
		status, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		_, afterName, _ := strings.CutLast(string(status), ")")
		if fields := strings.Fields(afterName); len(fields) > 1 {
			parentIDs[id], _ = strconv.Atoi(fields[1])
		}
	}
	return parentIDs
}
