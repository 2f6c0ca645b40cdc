package main

import (
	"bufio"
	"context"
	"log"
	"os"
	"strings"
	"time"

	"hrtop/e2e/cluster"
)

// relayControllerLog copies helm-controller's output to its pod's log until ctx is cancelled.
func relayControllerLog(ctx context.Context, c *cluster.Cluster) {
	file, err := os.Open(c.HelmController.LogFile)
	if err != nil {
		log.Print("sandbox: ", err)
		return
	}
	defer func() { _ = file.Close() }()
	reader, line := bufio.NewReader(file), ""
	for ctx.Err() == nil {
		part, err := reader.ReadString('\n')
		line += part
		if err != nil {
			time.Sleep(250 * time.Millisecond)
			continue
		}
		c.AppendLog(cluster.ControllerLog, strings.TrimSuffix(line, "\n"))
		line = ""
	}
}
