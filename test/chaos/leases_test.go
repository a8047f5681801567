//go:build chaos

package chaos_test

// checkLeases holds each tenure against the other leases and the answers about its order.
func (e *evidence) checkLeases() {
	byOrder := map[int64][]tenure{}
	for _, t := range e.tenures {
		if e.applied(t.write) && (t.mode == "shared" || t.write.call.After(t.until)) {
			e.found("leases", "%v was applied, though its %s lease did not allow that", t.write, t.mode)
		}
		for _, other := range byOrder[t.order] {
			if t.overlaps(other) && (t.mode != "shared" || other.mode != "shared") {
				e.found("leases", "%s and %s both held order %d", t.holder, other.holder, t.order)
			}
		}
		byOrder[t.order] = append(byOrder[t.order], t)
	}
	for _, o := range e.operations {
		for _, p := range o.parts {
			for _, t := range byOrder[p.order] {
				if p.saw != nil && o.end.Before(t.until) {
					e.checkSeenDuring(t, o, p.saw.version)
				}
			}
		}
	}
}

func (t tenure) overlaps(other tenure) bool {
	return t.from.Before(t.until) && other.from.Before(other.until) && t.from.Before(other.until) && other.from.Before(t.until)
}

// checkSeenDuring takes an answer that arrived before the tenure's end. Any
// version in it that is later than the grant's must be the holder's own.
func (e *evidence) checkSeenDuring(t tenure, o *operation, seen int64) {
	for version := t.version + 1; version <= seen; version++ {
		if r := e.revision(t.order, version); r != nil && r.actor != t.holder {
			e.found("leases", "%s wrote version %d of order %d while %s held it", r.actor, version, t.order, t.holder)
		}
	}
	if t.mode == "exclusive" && o.actor != t.holder && o.call.After(t.from) {
		e.found("leases", "%v was shown order %d while %s held it exclusively", o, t.order, t.holder)
	}
}
