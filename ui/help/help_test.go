package help

import (
	"strings"
	"testing"

	"hrtop/keys"
	"hrtop/ui/text"
)

func TestNewDialog_ListsEveryBinding(t *testing.T) {
	keyMap := keys.NewDefaultMap()
	if err := keyMap.Rebind(keys.Unlock, []string{"ctrl+u"}); err != nil {
		t.Fatal(err)
	}
	// 38 lines is the body of a 120×40 terminal.
	frame := new(text.Theme).Render(NewDialog(keyMap).View(120, 38)...)
	words := strings.Join(strings.Fields(frame), " ")
	for _, group := range keyMap.Groups {
		for _, binding := range group.Bindings {
			if expected := binding.Keys[0] + " " + binding.LongHelp; !strings.Contains(words, expected) {
				t.Errorf("help does not contain %q:\n%s", expected, frame)
			}
		}
	}
}
