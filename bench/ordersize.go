package main

import (
	"cmp"
	"fmt"
	"slices"
)

// compareOrderSizes compares an edit of one line, with minimal answers, on
// orders of 5 and of 1,000 lines. The large order may take 3 times as long, and
// should store no more.
func compareOrderSizes(l *lab) error {
	const one, all = "Edit one line of many, 1 client", "Edit one line of many, 64 clients"
	if !slices.ContainsFunc([]string{one, all}, func(workload string) bool { return l.wants(workload, "1,000 lines") }) {
		return nil
	}
	var alone, crowded []*trial
	var stored []float64
	for _, lines := range []int{5, 1000} {
		server, err := l.startOrderlock()
		if err != nil {
			return err
		}
		desks, err := newDesks(l, server, crowd, lines)
		if err != nil {
			return err
		}
		edit := desks.each((*desk).editQuantity)
		bytes, err := server.bytesPerEdit(l, edit)
		if err != nil {
			return err
		}
		name := grouped(float64(lines)) + " lines"
		stored = append(stored, bytes)
		alone = append(alone, server.trial(one, name, lightMinimal, edit).withClients(1))
		crowded = append(crowded, server.trial(all, name, lightMinimal, edit))
	}
	against(alone[0], 1.0/3, alone[1])
	against(crowded[0], 1.0/3, crowded[1])
	trials, err := l.alternate(slices.Concat(alone, crowded))
	if err != nil {
		return err
	}
	printTrials(trials, "× 5 lines")
	fmt.Printf("\nAn edit adds %s bytes to the history and the feed on 5 lines, and %s on 1,000: %.2f times as much.\n",
		grouped(stored[0]), grouped(stored[1]), stored[1]/stored[0])
	return nil
}

// bytesPerEdit edits each of a few orders so often that the whole copies in their history count too.
func (o *orderlock) bytesPerEdit(l *lab, edit func(*client) error) (float64, error) {
	const orders, edits = 4, 4 * 512
	var before, after float64
	err := cmp.Or(
		l.sql(o.database, "SELECT "+historyBytes, &before),
		forEach(l.ctx, edits, orders, func(c *client, _ int) error {
			c.httpStyle = lightMinimal
			return edit(c)
		}),
		l.sql(o.database, "SELECT "+historyBytes, &after))
	return (after - before) / edits, err
}
