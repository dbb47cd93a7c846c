package browser

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Point is a place in the window.
type Point struct{ X, Y float64 }

// PointOf scrolls to the first element that matches a CSS selector, and returns its middle.
func (tab *Tab) PointOf(selector string) (p Point) {
	tab.t.Helper()
	tab.Text(selector)
	tab.Eval(fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({ block: "nearest" });
		const box = element.getBoundingClientRect();
		({ x: box.x + box.width / 2, y: box.y + box.height / 2 })
	}`, selector), &p)
	return p
}

// ClickAt presses the mouse on whatever is there. count is 2 for the second click of a double click.
func (tab *Tab) ClickAt(p Point, count int) {
	tab.t.Helper()
	run(tab, "clicking", chromedp.MouseClickXY(p.X, p.Y, chromedp.ClickCount(count)))
	tab.step(nil, "idle")
}

// Repeat sends what a keyboard does while Enter or a letter is held down.
func (tab *Tab) Repeat(key string) {
	tab.t.Helper()
	text := key
	if named, ok := namedKeys[key]; ok {
		text = named
	}
	call(tab, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: text, AutoRepeat: new(true)})
	tab.step(nil, "idle")
}

// StopClock holds the page's time still until it is left, so that only Pass moves it. Timers of a
// second or more wait for Pass too.
func (tab *Tab) StopClock() {
	tab.t.Helper()
	tab.Eval("parleyTest.stopClock()", nil)
}

// Pass moves a stopped clock on.
func (tab *Tab) Pass(milliseconds int) {
	tab.t.Helper()
	tab.Eval(fmt.Sprintf("parleyTest.pass(%d)", milliseconds), nil)
}
