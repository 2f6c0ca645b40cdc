package parallel

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestForEach_LimitsConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var startedCount atomic.Int32
		unblock := make(chan struct{})
		go ForEach(5, 2, func(int) {
			startedCount.Add(1)
			<-unblock
		})
		synctest.Wait()
		if actual := startedCount.Load(); actual != 2 {
			t.Errorf("%d calls started, expected 2", actual)
		}
		close(unblock)
		synctest.Wait()
		if actual := startedCount.Load(); actual != 5 {
			t.Errorf("%d calls started, expected 5", actual)
		}
	})
}

func TestForEach_PropagatesPanic(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.HasPrefix(cause, "index 1\n") {
			t.Errorf("recovered %q, expected the panic of index 1", cause)
		}
	}()
	ForEach(3, 3, func(index int) {
		if index == 1 {
			panic("index 1")
		}
	})
}
