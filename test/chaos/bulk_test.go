//go:build chaos

package chaos_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const viaBulk = "(in bulks)"

type bulkEntry struct {
	Method  string         `json:"method"`
	Path    string         `json:"path"`
	IfMatch string         `json:"if_match,omitempty"`
	Key     string         `json:"idempotency_key,omitempty"`
	Body    jsontext.Value `json:"body,omitzero"`
}

func (c *client) bulk(*order) {
	errands := c.drawErrands()
	if c.oneIn(4) {
		errands = append(errands, c.creatingUnkeyed())
	}
	c.inBulk(c.asCrew(viaBulk, errands))
}

// inBulk sends a crew in one request. Errands that must be repeated go in another bulk, or alone.
func (c *client) inBulk(crew []*errand) {
	for _, e := range crew {
		e.call = time.Now()
	}
	send := c.sendBulk
	if c.oneIn(20) {
		send = c.sendTwice
	}
	for crew = c.unsettled(crew, send(crew)); len(crew) > 0; crew = c.unsettled(crew, send(crew)) {
		time.Sleep(backoff)
		if send = c.sendBulk; c.oneIn(2) {
			send = c.sendEach
		}
	}
}

// unsettled records the errands that these answers end, and returns the others.
func (c *client) unsettled(crew []*errand, answers []*answer) (rest []*errand) {
	for i, e := range crew {
		if c.settle(e.operation, e.request, answers[i]) {
			e.shown(answers[i])
		} else {
			rest = append(rest, e)
		}
	}
	return rest
}

func (c *client) sendEach(crew []*errand) []*answer {
	answers := make([]*answer, len(crew))
	for i, e := range crew {
		answers[i] = c.send(e.crew, e.request)
	}
	return answers
}

// sendBulk makes one attempt. If the bulk fails as a whole, that is each entry's answer.
func (c *client) sendBulk(crew []*errand) []*answer {
	r := bulkOf(crew)
	if c.oneIn(3) {
		r.prefer = "return=minimal"
	}
	whole := c.send(crew[0].crew, r)
	if whole.outcome != unknown && len(whole.Results) != len(crew) {
		c.found("answers", "a bulk of %d got %q and %d results", len(crew), whole.Code, len(whole.Results))
		whole = &answer{}
	}
	if whole.outcome == unknown {
		time.Sleep(backoff)
		return slices.Repeat([]*answer{whole}, len(crew))
	}
	answers := make([]*answer, len(crew))
	for i, result := range whole.Results {
		answers[i] = c.interpret(crew[i].request, result.Body)
		answers[i].replayed, answers[i].resultTag = result.Replayed, result.ETag
	}
	c.checkSequence(crew, answers)
	return answers
}

func bulkOf(crew []*errand) request {
	entries := make([]bulkEntry, len(crew))
	for i, e := range crew {
		entries[i] = bulkEntry{Method: e.request.method, Path: e.request.path, IfMatch: e.request.ifMatch, Key: e.request.key}
		if e.request.body != "" {
			entries[i].Body = jsontext.Value(e.request.body)
		}
	}
	body, err := json.Marshal(map[string]any{"requests": entries})
	if err != nil {
		panic(err)
	}
	return request{method: "POST", path: "/bulk", body: string(body)}
}

// checkSequence wants the entries on one order to have run in the order given.
func (c *client) checkSequence(crew []*errand, answers []*answer) {
	reached := map[*order]int{}
	for i, e := range crew {
		number, _, _ := strings.Cut(strings.Trim(answers[i].resultTag, `"`), ".")
		version, err := strconv.Atoi(number)
		if err != nil || answers[i].replayed {
			continue // it has no tag, or that of another attempt
		}
		if version < reached[e.order] || version == reached[e.order] && e.writes() && answers[i].outcome == succeeded {
			c.found("sequence", "%s %s by %s got version %d, and an earlier entry version %d", e.request.method, e.request.path, e.crew, version, reached[e.order])
		}
		reached[e.order] = version
	}
}

// sendTwice is sendBulk with a repeat of each entry that has a key: later in
// the same bulk, or in a second one that goes to any server at the same time.
func (c *client) sendTwice(crew []*errand) []*answer {
	keyed := slices.DeleteFunc(slices.Clone(crew), func(e *errand) bool { return e.request.key == "" })
	var answers, repeats []*answer
	if len(keyed) == 0 || c.oneIn(2) {
		both := c.sendBulk(slices.Concat(crew, keyed))
		answers, repeats = both[:len(crew)], both[len(crew):]
	} else {
		twin := c.newClient(rand.New(rand.NewPCG(c.rand.Uint64(), 0)))
		var second sync.WaitGroup
		second.Go(func() { repeats = twin.sendBulk(keyed) })
		answers = c.sendBulk(crew)
		second.Wait()
	}
	for i, e := range keyed {
		place := slices.Index(crew, e)
		answers[place] = c.reconcile(e, answers[place], repeats[i])
	}
	return answers
}

// reconcile returns the answer that counts, of two to the same request. If either is a success,
// the other must be the same one, or have failed for a reason that can pass.
func (c *client) reconcile(e *errand, a, other *answer) *answer {
	if a.outcome != succeeded && (other.outcome == succeeded || other.outcome == unknown) {
		a, other = other, a
	}
	if a.outcome != succeeded {
		return a
	}
	if other.outcome == succeeded && other.resultTag != a.resultTag || slices.Contains([]outcome{stale, collided, gone}, other.outcome) {
		c.found("repeats", "%s by %s got the tag %s, and with the same key %q %s", e.kind, e.actor, a.resultTag, other.Code, other.resultTag)
	}
	return a
}
