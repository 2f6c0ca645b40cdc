package releasepage_test

import (
	"testing"

	"hrtop/kube/kubetest"
	"hrtop/model"
	"hrtop/ui/detail"
	"hrtop/ui/uitest"
)

func TestOpenRelease_ShowsOwnClusterAndFinding(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40, "staging", "prod")
	h.PressKeys("/prod payments/api\rv")
	h.WaitForText("hrtop  prod · payments/api", "[Values]", "─ locked ─", "f unlock and resume")
	h.PressKeys("q")
	h.AssertText("2 clusters")
}

func TestBack_ClearsSearchBeforeClosing(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	h.SelectRelease("web/cdn")
	h.PressKeys("\r/qs\r")
	h.AssertText("/qs  no match", "Both sides agree")
	h.PressKeys("\x1b")
	h.AssertText("[History]")
	h.PressKeys("\x1b")
	h.AssertSelectedRow("web/cdn")
}

func TestChainTab_ReplacesPageWithDependency(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	h.SelectRelease("orders/fulfilment")
	h.PressKeys("t")
	h.SendMessage(
		detail.OpenReleaseMsg{
			ID: h.Clusters.Clusters()[0].BuildID(model.Key{Namespace: "orders", Name: "fulfilment-db"}),
		},
	)
	h.AssertText("· orders/fulfilment-db  ", "[Chain]")
	h.PressKeys("q")
	h.AssertNoText("[Chain]")
	h.AssertSelectedRow("orders/fulfilment-db")
}

func TestUpdate_FollowsReleaseUntilDeleted(t *testing.T) {
	server := kubetest.Start(t, "short-history")
	h := uitest.NewLive(t, server)
	h.PressKeys("\r")
	server.Patch("flux", server.GetReleaseRef(), "spec: {suspend: true}")
	h.WaitForText("[History]", "Ready ‖")
	server.Patch("flux", server.GetReleaseRef(), "metadata: {finalizers: null}")
	server.Delete(server.GetReleaseRef())
	h.WaitForText("short-history/blackbox is gone.")
	h.AssertNoText("[History]")
}
