package demo

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"

	"parley/internal/core/message"
)

// latencyChart is a bar for each five minutes, in milliseconds, with the slow ones in red.
func latencyChart() message.Upload {
	const width, height, margin, pitch, slow = 560, 220, 20, 29, 500
	chart := image.NewRGBA(image.Rect(0, 0, width, height))
	fill := func(area image.Rectangle, r, g, b uint8) {
		draw.Draw(chart, area, image.NewUniform(color.RGBA{r, g, b, 255}), image.Point{}, draw.Src)
	}
	top := func(ms int) int { return height - margin - ms*(height-2*margin)/1000 }
	fill(chart.Bounds(), 250, 249, 246)
	for ms := 0; ms <= 1000; ms += 250 {
		fill(image.Rect(margin, top(ms), width-margin, top(ms)+1), 221, 219, 213)
	}
	for i, ms := range []int{176, 182, 171, 188, 179, 194, 173, 181, 186, 177, 183, 640, 905, 948, 921, 962, 934, 951} {
		bar := image.Rect(margin+i*pitch+3, top(ms), margin+(i+1)*pitch-5, top(0))
		if ms < slow {
			fill(bar, 15, 107, 98)
		} else {
			fill(bar, 200, 72, 58)
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, chart) // a buffer takes every write
	return message.Upload{Name: "latency.png", Data: file.Bytes()}
}

func slowLog() message.Upload {
	log := bytes.NewBufferString("+0.002 INFO  checkout started basket=7731 items=24\n")
	for item := range 24 {
		fmt.Fprintf(log, "+0.%03d DEBUG query name=stock_by_sku sku=SEED-%04d took=38ms\n", 40+38*item, 1040+7*item)
	}
	log.WriteString("+0.931 WARN  checkout slow basket=7731 took=929ms queries=24\n")
	return message.Upload{Name: "checkout.log", Data: log.Bytes()}
}
