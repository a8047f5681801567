package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// cpuTitles are the columns that cpuCells fills: microseconds of CPU for each operation, and the idle share of all cores.
const cpuTitles, cpuRules = " Server, µs | PostgreSQL, µs | Client, µs | Idle |", "--:|--:|--:|--:|"

// printTrials prints a table, with each rate also as a multiple of its yardstick's.
func printTrials(trials []*trial, ratioTitle string) {
	fmt.Printf("| Workload | Contender | A second | %s | Floor | p50, ms | p99, ms |%s\n|---|---|--:|--:|---|--:|--:|%s\n", ratioTitle, cpuTitles, cpuRules)
	for _, t := range trials {
		s := t.summary()
		ratio := s.rate / cmp.Or(t.yardstick, t).summary().rate
		fmt.Printf("| %s | %s | %s | %.2f | %s | %s | %s |%s\n",
			t.workload, t.contender, grouped(s.rate), ratio, verdict(ratio, t.floor), millis(s.p50), millis(s.p99), cpuCells(s))
	}
}

func verdict(ratio, floor float64) string {
	switch {
	case floor == 0:
		return ""
	case ratio >= floor:
		return fmt.Sprintf("%.2g, met", floor)
	default:
		return fmt.Sprintf("%.2g, NOT met", floor)
	}
}

func cpuCells(s sample) string {
	if s.cpu.total == 0 {
		return " | | | |"
	}
	each := cpuTime{}.plus(1e6/float64(s.operations), s.cpu)
	return fmt.Sprintf(" %s | %s | %s | %.0f%% |", grouped(each.server), grouped(each.postgres), grouped(each.generator), 100*each.idle/each.total)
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

// drawChart draws the rates of some workloads as bars, each workload on a scale of its own.
func drawChart(path string, trials []*trial, workloads ...string) error {
	if path == "" {
		return nil
	}
	var bars strings.Builder
	y := 8
	for _, workload := range workloads {
		fmt.Fprintf(&bars, "<text x='16' y='%d' font-weight='600'>%s: operations a second, %d in flight</text>\n", y+22, workload, crowd)
		y += 34
		shown := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.workload != workload })
		var top float64
		for _, t := range shown {
			top = max(top, t.summary().rate)
		}
		for _, t := range shown {
			rate, colour := t.summary().rate, "#9aa5b1"
			if strings.HasPrefix(t.contender, "Orderlock") {
				colour = "#2457c5"
			}
			width := int(rate / top * 320)
			fmt.Fprintf(&bars, "<text x='232' y='%d' text-anchor='end'>%s</text><rect x='242' y='%d' width='%d' height='20' rx='3' fill='%s'/><text x='%d' y='%[1]d'>%[7]s</text>\n",
				y+15, t.contender, y, width, colour, 250+width, grouped(rate))
			y += 26
		}
	}
	svg := fmt.Sprintf("<svg xmlns='http://www.w3.org/2000/svg' width='640' height='%d' font-family='sans-serif' font-size='14' fill='#1f2933'>\n"+
		"<rect width='100%%' height='100%%' fill='#fff'/>\n%s</svg>\n", y+12, &bars)
	return os.WriteFile(path, []byte(svg), 0o644) //nolint:gosec // a picture for the docs
}
