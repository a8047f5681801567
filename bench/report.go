package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

func find(trials []*trial, workload, contender string) *trial {
	for _, t := range trials {
		if t.workload == workload && t.contender == contender {
			return t
		}
	}
	return nil
}

// printTrials prints a table, with each rate also as a multiple of its yardstick's.
func printTrials(trials []*trial, ratioTitle string, yardstick func(*trial) *trial) {
	fmt.Printf("| Workload | Contender | A second | %s | p50, ms | p99, ms |\n|---|---|--:|--:|--:|--:|\n", ratioTitle)
	for _, t := range trials {
		m, ratio := t.median(), ""
		if other := yardstick(t); other != nil {
			ratio = fmt.Sprintf("%.2f", m.rate/other.median().rate)
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", t.workload, t.contender, grouped(m.rate), ratio, millis(m.p50), millis(m.p99))
	}
}

func millis(d time.Duration) string {
	if d < time.Millisecond {
		return fmt.Sprintf("%.2f", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f", d.Seconds()*1000)
}

func grouped(n float64) string {
	if whole := int(n + 0.5); whole >= 1000 {
		return fmt.Sprintf("%s,%03d", grouped(float64(whole/1000)), whole%1000)
	}
	return fmt.Sprintf("%.0f", n)
}

// drawChart draws the rates of some workloads as bars, on one scale.
func drawChart(path string, trials []*trial, workloads ...string) error {
	if path == "" {
		return nil
	}
	var top float64
	for _, t := range trials {
		if slices.Contains(workloads, t.workload) {
			top = max(top, t.median().rate)
		}
	}
	var bars strings.Builder
	y := 8
	for _, workload := range workloads {
		fmt.Fprintf(&bars, "<text x='16' y='%d' font-weight='600'>%s: requests a second, %d clients</text>\n", y+22, workload, crowd)
		y += 34
		for _, t := range trials {
			if t.workload != workload || strings.Contains(t.contender, ",") { // a variant
				continue
			}
			rate, colour := t.median().rate, "#9aa5b1"
			if t.contender == "Orderlock" {
				colour = "#2457c5"
			}
			width := int(rate / top * 440)
			fmt.Fprintf(&bars, "<text x='112' y='%d' text-anchor='end'>%s</text><rect x='122' y='%d' width='%d' height='20' rx='3' fill='%s'/><text x='%d' y='%[1]d'>%[7]s</text>\n",
				y+15, t.contender, y, width, colour, 130+width, grouped(rate))
			y += 26
		}
	}
	svg := fmt.Sprintf("<svg xmlns='http://www.w3.org/2000/svg' width='640' height='%d' font-family='sans-serif' font-size='14' fill='#1f2933'>\n"+
		"<rect width='100%%' height='100%%' fill='#fff'/>\n%s</svg>\n", y+12, &bars)
	return os.WriteFile(path, []byte(svg), 0o644) //nolint:gosec // a picture for the docs
}
