package record

import "hrtop/model"

// BuildInventory lists the workloads and custom resources in the manifest.
// It replaces status.inventory, which helm-controller writes only from 1.5 on.
func (p *Payload) BuildInventory() *model.Inventory {
	inventory := &model.Inventory{}
	for _, document := range p.ListDocuments() {
		entry := model.NewInventoryEntry(document.APIVersion, document.Ref)
		if document.Name != "" && entry.HasHealthCheck() {
			inventory.Entries = append(inventory.Entries, entry)
		}
	}
	return inventory
}
