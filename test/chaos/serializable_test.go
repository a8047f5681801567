//go:build chaos

package chaos_test

// checkSerializable covers what no single order's history shows: that a
// transaction's reads and writes held at the same moment. Each write comes after
// the writers of the versions that it replaced or read, and before the next
// writer of what it read. A cycle among these is a write skew.
func (e *evidence) checkSerializable() {
	followers, waitsFor := map[string][]string{}, map[string]int{}
	precedes := func(first, second string) {
		followers[first] = append(followers[first], second)
		waitsFor[second]++
	}
	for _, revisions := range e.revisions {
		for i, r := range revisions[1:] {
			precedes(revisions[i].actor, r.actor)
		}
	}
	for _, o := range e.operations {
		for _, p := range o.parts {
			if p.edit != nil || !e.applied(o) {
				continue
			}
			if read := e.revision(p.order, p.ifMatch.version); read != nil {
				precedes(read.actor, o.actor)
			}
			if next := e.revision(p.order, p.ifMatch.version+1); next != nil {
				precedes(o.actor, next.actor)
			}
		}
	}
	if stuck := unsortable(followers, waitsFor); stuck > 0 {
		e.found("serializable", "%d writes lie on or after a cycle", stuck)
	}
}

// unsortable sorts a graph topologically, and returns how many nodes are left over.
func unsortable(followers map[string][]string, waitsFor map[string]int) int {
	var ready []string
	for node := range followers {
		if waitsFor[node] == 0 {
			ready = append(ready, node)
		}
	}
	for i := 0; i < len(ready); i++ {
		for _, next := range followers[ready[i]] {
			if waitsFor[next]--; waitsFor[next] == 0 {
				delete(waitsFor, next)
				ready = append(ready, next)
			}
		}
	}
	return len(waitsFor)
}
